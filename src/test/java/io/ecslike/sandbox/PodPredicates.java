package io.ecslike.sandbox;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.util.Optional;
import java.util.Set;

/** Pod state predicates for tests. */
public final class PodPredicates {
    private PodPredicates() {}

    public static boolean isTerminated(Pod pod) {
        return Set.of("Failed", "Succeeded").contains(pod.getStatus().getPhase());
    }

    /** Returns true if the pod is neither terminated nor terminating. */
    public static boolean isLive(Pod pod) {
        return !pod.isMarkedForDeletion() && !isTerminated(pod);
    }

    /** Returns true if the pod is starting or running on a node. */
    public static boolean isLiveAndBound(Pod pod) {
        return isLive(pod) && pod.getSpec().getNodeName() != null;
    }

    public static boolean isReady(Pod pod) {
        return isLive(pod) && isConditionTrue(pod, "Ready");
    }

    public static boolean isConditionTrue(Pod pod, String conditionType) {
        return findCondition(pod, conditionType)
                .filter(condition -> condition.getStatus().equals("True"))
                .isPresent();
    }

    public static Optional<PodCondition> findCondition(Pod pod, String type) {
        return pod.getStatus().getConditions().stream()
                .filter(condition -> condition.getType().equals(type))
                .findFirst();
    }
}
