package io.ecslike.sandbox;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The kubelets of all simulated nodes. They admit or reject pods, report pod status and complete pod deletion. A
 * stopped container exits with code 143, so a deleted pod is briefly Failed, as many real pods are.
 *
 * <p>A keyword in a container's image name selects its behaviour: {@code broken} runs but is never ready, {@code crash}
 * is in CrashLoopBackOff, {@code unpullable} is in ImagePullBackOff, {@code slow} is ready after 2 s, and {@code
 * lingering} takes 2 s to stop.
 */
public final class SimulatedKubelets {
    /** A pod annotation that overrides the keyword in the image name, to change the behaviour of a running pod. */
    public static final String BEHAVIOUR_ANNOTATION = "sandbox.ecslike.io/behaviour";

    private static final int THREAD_COUNT = 8;
    private static final Duration RETRY_DELAY = Duration.ofMillis(500);

    public record AdmissionRejection(String namespace, String pod, String node, String reason) {}

    private final KubernetesClient client;
    private final List<ScheduledExecutorService> executors = Stream.generate(SimulatedKubelets::createExecutor)
            .limit(THREAD_COUNT)
            .toList();
    private final Map<String, Kubelet> kubeletsByNode = new ConcurrentHashMap<>();
    private final Queue<AdmissionRejection> rejections = new ConcurrentLinkedQueue<>();
    private final SharedIndexInformer<Node> nodeInformer;
    private final SharedIndexInformer<Pod> podInformer;

    SimulatedKubelets(KubernetesClient client) {
        this.client = client;
        nodeInformer = client.nodes().withLabel(SimulatedNode.SIMULATED_LABEL).runnableInformer(0);
        podInformer =
                client.pods().inAnyNamespace().withoutField("spec.nodeName", "").runnableInformer(0);
        nodeInformer
                .addEventHandler(new InformerEventAdapter<>(this::handleNodeChange, this::handleNodeChange))
                .run();
        podInformer
                .addEventHandler(new InformerEventAdapter<>(
                        pod -> dispatchToKubelet(pod, kubelet -> kubelet.updatePod(pod)),
                        pod -> dispatchToKubelet(pod, kubelet -> kubelet.forgetPod(pod))))
                .run();
    }

    /** Returns all admission rejections, including those of pods that have since been deleted. */
    public List<AdmissionRejection> getRejections() {
        return List.copyOf(rejections);
    }

    void close() {
        podInformer.close();
        nodeInformer.close();
        executors.forEach(ExecutorService::shutdownNow);
    }

    private static ScheduledExecutorService createExecutor() {
        return new ScheduledThreadPoolExecutor(
                1,
                new ThreadFactoryBuilder()
                        .setNameFormat("kubelet")
                        .setDaemon(true)
                        .build(),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    private void handleNodeChange(Node node) {
        Kubelet kubelet = kubeletsByNode.get(node.getMetadata().getName());
        if (kubelet != null) kubelet.scheduleAction(Duration.ZERO, kubelet::syncAllPods);
    }

    private void dispatchToKubelet(Pod pod, Consumer<Kubelet> action) {
        Kubelet kubelet = kubeletsByNode.computeIfAbsent(pod.getSpec().getNodeName(), Kubelet::new);
        kubelet.scheduleAction(Duration.ZERO, () -> action.accept(kubelet));
    }

    /** Handles the pod events of one node in order, on a single thread. */
    private final class Kubelet {
        private final String nodeName;
        private final Map<String, Pod> boundPods = new LinkedHashMap<>();
        private final Map<String, SimulatedPod> runningPods = new HashMap<>();
        /** The final status of each rejected or stopped pod, by UID. */
        private final Map<String, PodStatus> terminalStatuses = new HashMap<>();

        Kubelet(String nodeName) {
            this.nodeName = nodeName;
        }

        void scheduleAction(Duration delay, Runnable action) {
            Runnable loggingAction = () -> {
                try {
                    action.run();
                } catch (RuntimeException e) {
                    System.getLogger("kubelet").log(System.Logger.Level.ERROR, nodeName, e);
                }
            };
            executors
                    .get(Math.floorMod(nodeName.hashCode(), THREAD_COUNT))
                    .schedule(loggingAction, delay.toNanos(), TimeUnit.NANOSECONDS);
        }

        void updatePod(Pod pod) {
            boundPods.put(getUid(pod), pod);
            syncPod(getUid(pod));
        }

        void forgetPod(Pod pod) {
            boundPods.remove(getUid(pod));
            runningPods.remove(getUid(pod));
            terminalStatuses.remove(getUid(pod));
        }

        void syncAllPods() {
            List.copyOf(boundPods.keySet()).forEach(this::syncPod);
        }

        private void syncPod(String uid) {
            Pod pod = boundPods.get(uid);
            Node node = nodeInformer.getStore().getByKey(nodeName);
            if (pod == null || node == null) return;
            try {
                syncPod(pod, node, Instant.now());
            } catch (KubernetesClientException _) {
                scheduleAction(RETRY_DELAY, () -> syncPod(uid));
            }
        }

        private void syncPod(Pod pod, Node node, Instant now) {
            String readyStatus = SimulatedNodeManager.getReadyStatus(node);
            boolean reachable = !readyStatus.equals("Unknown");
            String uid = getUid(pod);
            if (PodPredicates.isTerminated(pod)) {
                runningPods.remove(uid);
                if (pod.isMarkedForDeletion() && reachable) deletePod(pod);
            } else if (terminalStatuses.containsKey(uid)) {
                patchStatus(pod, terminalStatuses.get(uid));
            } else if (runningPods.containsKey(uid)) {
                if (reachable || !pod.isMarkedForDeletion()) syncRunningPod(pod, readyStatus.equals("True"), now);
            } else if (pod.isMarkedForDeletion()) {
                if (reachable) deletePod(pod);
            } else if (readyStatus.equals("True")) {
                admitPod(pod, node, now);
            }
        }

        private void admitPod(Pod pod, Node cachedNode, Instant now) {
            List<KubeletAdmission.ReservedResources> admittedResources = runningPods.values().stream()
                    .map(SimulatedPod::getReservedResources)
                    .toList();
            // Recheck a rejection against the API server: the cached node may be older than the one the pod's creator
            // read.
            Optional<String> rejectionReason = KubeletAdmission.findRejectionReason(pod, cachedNode, admittedResources)
                    .flatMap(cachedReason -> Optional.ofNullable(
                            client.nodes().withName(nodeName).get()))
                    .flatMap(currentNode -> KubeletAdmission.findRejectionReason(pod, currentNode, admittedResources));
            if (rejectionReason.isEmpty()) {
                runningPods.put(getUid(pod), new SimulatedPod(pod, now));
                syncRunningPod(pod, true, now);
                return;
            }
            rejections.add(new AdmissionRejection(
                    pod.getMetadata().getNamespace(), pod.getMetadata().getName(), nodeName, rejectionReason.get()));
            terminatePod(
                    pod,
                    new PodStatusBuilder()
                            .withPhase("Failed")
                            .withReason(rejectionReason.get())
                            .withMessage("Pod was rejected: " + rejectionReason.get())
                            .build());
        }

        private void syncRunningPod(Pod pod, boolean nodeReady, Instant now) {
            String uid = getUid(pod);
            SimulatedPod simulatedPod = runningPods.get(uid);
            simulatedPod.updatePod(pod, now);
            PodStatus status = simulatedPod.buildStatus(nodeReady, now);
            if (simulatedPod.hasStopped(now)) {
                terminatePod(pod, status);
                return;
            }
            if (!simulatedPod.hasStatus(status)) patchStatus(pod, status);
            simulatedPod
                    .reserveNextSyncTime(now)
                    .ifPresent(syncTime ->
                            scheduleAction(Duration.between(now, syncTime).plusMillis(1), () -> syncPod(uid)));
        }

        private void terminatePod(Pod pod, PodStatus status) {
            runningPods.remove(getUid(pod));
            terminalStatuses.put(getUid(pod), status);
            patchStatus(pod, status);
        }

        /** The UID prevents patching a later pod with the same name. The strategic merge preserves other conditions. */
        private void patchStatus(Pod pod, PodStatus status) {
            sendRequest(
                    "PATCH",
                    pod,
                    "/status",
                    "application/strategic-merge-patch+json",
                    Map.of("metadata", Map.of("uid", getUid(pod)), "status", status));
        }

        private void deletePod(Pod pod) {
            if (Objects.equals(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L)) return;
            sendRequest(
                    "DELETE",
                    pod,
                    "",
                    "application/json",
                    Map.of("gracePeriodSeconds", 0, "preconditions", Map.of("uid", getUid(pod))));
        }
    }

    /** Bypasses the client's DSL, which would parse every response. */
    private void sendRequest(String method, Pod pod, String subresource, String contentType, Object body) {
        var httpClient = client.getHttpClient();
        var request = httpClient
                .newHttpRequestBuilder()
                .uri("%sapi/v1/namespaces/%s/pods/%s%s"
                        .formatted(
                                client.getMasterUrl(),
                                pod.getMetadata().getNamespace(),
                                pod.getMetadata().getName(),
                                subresource))
                .method(method, contentType, client.getKubernetesSerialization().asJson(body))
                .build();
        var response = httpClient
                .sendAsync(request, String.class)
                .exceptionally(error -> null)
                .join();
        if (response == null || response.code() >= 500 || response.code() == 429) {
            throw new KubernetesClientException("retryable error: no response, or HTTP 429 or 5xx");
        }
        boolean isPodDeleted = response.code() == 404
                || response.code() == 409
                || response.body().contains("metadata.uid");
        if (!response.isSuccessful() && !isPodDeleted) throw new IllegalStateException(response.body());
    }

    private static String getUid(HasMetadata object) {
        return object.getMetadata().getUid();
    }
}
