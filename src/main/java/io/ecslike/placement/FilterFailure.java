package io.ecslike.placement;

/**
 * Why a node is not feasible for a task.
 *
 * @param subject the taint, expression, port or resource that caused the failure; empty if the reason needs none
 */
public record FilterFailure(Reason reason, String subject) {

    /**
     * Whether the failure depends on other pods. A {@link NodeFilter} reads those only at construction, so it cannot
     * recheck such a failure.
     */
    public boolean dependsOnOtherPods() {
        return reason.compareTo(Reason.POD_AFFINITY) >= 0;
    }

    /** Declared in the order in which {@link NodeFilter} runs the filters. {@link FitDiagnosis} relies on this order. */
    public enum Reason {
        NOT_READY("not_ready", "not Ready"),
        DRAINING("leaving", "cordoned or draining"),
        TAINT("taint", "untolerated taint %s"),
        NODE_SELECTOR("node_selector", "node selector or affinity not met"),
        VOLUME("volume", "volume node affinity conflict"),
        MEMBER_OF("member_of", "%s"),
        CAPACITY("capacity", "%s"),
        NODE_BACKOFF("refused", "recently rejected a task"),
        /** A memberOf expression that is checked only at placement, such as one on {@code task:group}. */
        PLACEMENT_ONLY_MEMBER_OF("member_of", "%s"),
        DISTINCT_INSTANCE("distinct_instance", "distinctInstance not met"),
        HOST_PORT("host_port", "host port %s in use"),
        POD_COUNT("pod_count", "too many pods"),
        MEMORY("memory", "insufficient memory"),
        CPU("cpu", "insufficient CPU"),
        RESOURCE("resource", "insufficient %s"),
        POD_AFFINITY("pod_affinity", "pod affinity not met"),
        POD_ANTI_AFFINITY("pod_anti_affinity", "pod anti-affinity not met"),
        OTHERS_ANTI_AFFINITY("others_anti_affinity", "another pod's anti-affinity not met"),
        TOPOLOGY_SPREAD("topology_spread", "topology spread over %s not met");

        private final String serializedName;
        private final String messageTemplate;

        @SuppressWarnings("ImmutableEnumChecker")
        private final FilterFailure failureWithoutSubject = new FilterFailure(this, "");

        Reason(String serializedName, String messageTemplate) {
            this.serializedName = serializedName;
            this.messageTemplate = messageTemplate;
        }

        /** The {@code reason} label of {@code ecslike_waiting_tasks}. It must not change. */
        public String serializedName() {
            return serializedName;
        }

        FilterFailure toFailure() {
            return failureWithoutSubject;
        }
    }

    public String getMessage() {
        return reason.messageTemplate.replace("%s", subject);
    }
}
