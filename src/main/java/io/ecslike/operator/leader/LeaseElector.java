package io.ecslike.operator.leader;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Stopwatch;
import com.google.common.base.Strings;
import io.ecslike.operator.KubernetesClientFactory;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpecBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Leader election on a Lease, for one replica. Clocks of different replicas are never compared: a lease is expired once
 * this replica has observed no change to it for its full duration. Not thread-safe.
 */
public final class LeaseElector {
    private static final Logger LOG = Logger.getLogger(LeaseElector.class);

    private final KubernetesClient client;
    private final Lease emptyLease;
    private final Duration leaseDuration;
    private final String identity;
    private final Stopwatch timeSinceChange = Stopwatch.createStarted();
    private LeaseSpec observedSpec = new LeaseSpec();

    public LeaseElector(KubernetesClient client, String namespace, Duration leaseDuration, String identity) {
        this.client = client;
        this.leaseDuration = leaseDuration;
        this.identity = identity;
        emptyLease = new LeaseBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName("ecslike")
                .endMetadata()
                .build();
    }

    /** Acquires or renews the lease. Returns false if another replica holds it, and throws if a request fails. */
    boolean tryAcquireOrRenew() {
        Lease lease = readLease();
        if (isObservedHolderAnotherReplica()) return false;

        ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC);
        LeaseSpecBuilder specBuilder = new LeaseSpecBuilder(observedSpec)
                .withHolderIdentity(identity)
                .withLeaseDurationSeconds((int) leaseDuration.toSeconds())
                .withRenewTime(now);
        if (!isHeldByThisReplica(observedSpec)) {
            specBuilder
                    .withAcquireTime(now)
                    .withLeaseTransitions(requireNonNullElse(observedSpec.getLeaseTransitions(), -1) + 1);
        }
        updateLease(lease, specBuilder.build());
        return true;
    }

    /** Reads the lease without acquiring it. Throws if a request fails. */
    boolean isHeldByAnotherReplica() {
        readLease();
        return isObservedHolderAnotherReplica();
    }

    /** Lets a standby acquire the lease immediately. The caller must have stopped writing. */
    void releaseLease() {
        if (!isHeldByThisReplica(observedSpec)) return;
        Lease lease = client.resource(emptyLease).get();
        if (lease != null && isHeldByThisReplica(lease.getSpec())) {
            updateLease(
                    lease,
                    new LeaseSpecBuilder(observedSpec).withHolderIdentity("").build());
        }
    }

    private Lease readLease() {
        try {
            Lease lease = KubernetesClientFactory.getOrCreate(client, emptyLease);
            observeLease(lease.getSpec());
            return lease;
        } catch (KubernetesClientException e) {
            // Time without API access does not show that the holder failed, and the caches need as long to resync.
            timeSinceChange.reset();
            throw e;
        }
    }

    private boolean isObservedHolderAnotherReplica() {
        return !isHeldByThisReplica(observedSpec) && !isLeaseAvailable();
    }

    private void observeLease(@Nullable LeaseSpec spec) {
        // Ignore a lease without renewTime: it is new or was recreated, and its previous holder may still act as
        // leader.
        if (spec != null && spec.getRenewTime() != null && !spec.equals(observedSpec)) {
            if (!isHeldByThisReplica(spec)
                    && hasHolder(spec)
                    && !spec.getHolderIdentity().equals(observedSpec.getHolderIdentity())) {
                LOG.infof("Running as standby; the leader is %s", spec.getHolderIdentity());
            }
            observedSpec = spec;
            timeSinceChange.reset();
        }
        if (!timeSinceChange.isRunning()) timeSinceChange.start();
    }

    private boolean isLeaseAvailable() {
        long durationSeconds = observedSpec.getLeaseDurationSeconds() == null
                ? leaseDuration.toSeconds()
                : observedSpec.getLeaseDurationSeconds();
        return !hasHolder(observedSpec) || timeSinceChange.elapsed().toSeconds() >= durationSeconds;
    }

    private static boolean hasHolder(LeaseSpec spec) {
        return !Strings.isNullOrEmpty(spec.getHolderIdentity());
    }

    private boolean isHeldByThisReplica(@Nullable LeaseSpec spec) {
        return spec != null && identity.equals(spec.getHolderIdentity());
    }

    /** Fails with a conflict if the lease has changed since the resourceVersion of {@code lease}. */
    private void updateLease(Lease lease, LeaseSpec spec) {
        lease.setSpec(spec);
        observedSpec = client.resource(lease).update().getSpec();
    }
}
