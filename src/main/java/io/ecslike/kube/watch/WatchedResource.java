package io.ecslike.kube.watch;

import com.google.common.base.Strings;
import io.ecslike.api.ApiConstants;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.SpotMarket;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;

/** The resources that planning reads in all namespaces. The operator watches them, and the CLI lists them. */
public record WatchedResource<T extends HasMetadata>(Class<T> type) {
    public static final WatchedResource<Node> NODES = new WatchedResource<>(Node.class);
    public static final WatchedResource<Pod> PODS = new WatchedResource<>(Pod.class);
    public static final WatchedResource<Namespace> NAMESPACES = new WatchedResource<>(Namespace.class);
    public static final WatchedResource<DaemonSet> DAEMON_SETS = new WatchedResource<>(DaemonSet.class);
    public static final WatchedResource<PlacementPolicy> POLICIES = new WatchedResource<>(PlacementPolicy.class);
    public static final WatchedResource<SpotMarket> MARKETS = new WatchedResource<>(SpotMarket.class);
    public static final WatchedResource<EcsLikeService> SERVICES = new WatchedResource<>(EcsLikeService.class);

    /** Returns the name that RBAC rules use, such as {@code daemonsets}. */
    public String getPlural() {
        return HasMetadata.getPlural(type);
    }

    /** Returns the path of the collection, such as {@code apis/apps/v1/daemonsets}. */
    public String getPath() {
        String prefix = Strings.isNullOrEmpty(HasMetadata.getGroup(type)) ? "api/" : "apis/";
        return prefix + HasMetadata.getApiVersion(type) + "/" + getPlural();
    }

    public boolean isCustomResource() {
        return ApiConstants.GROUP.equals(HasMetadata.getGroup(type));
    }
}
