package io.ecslike.sandbox;

import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts the selected pods after every pod event, so that even a transient minimum or maximum is recorded. */
public final class PodRecorder implements AutoCloseable {
    /** The pod counts immediately after one event. */
    public record PodCountSample(Instant timestamp, String podName, long readyCount, long boundCount) {}

    private final FilterWatchListDeletable<Pod, PodList, PodResource> podSelection;
    private final SharedIndexInformer<Pod> informer;
    private final Map<String, Pod> podsByUid = new HashMap<>();
    private final List<PodCountSample> samples = new ArrayList<>();

    public PodRecorder(FilterWatchListDeletable<Pod, PodList, PodResource> podSelection) {
        this.podSelection = podSelection;
        informer = podSelection.inform(
                new InformerEventAdapter<>(pod -> handleEvent(pod, true), pod -> handleEvent(pod, false)));
        awaitCacheSync();
        synchronized (this) {
            samples.clear();
            recordSample("");
        }
    }

    /** Returns the minimum number of pods that were ready and not terminating. */
    public long getMinReadyCount() {
        return getSamples().stream().mapToLong(PodCountSample::readyCount).min().orElseThrow();
    }

    /** Returns the maximum number of pods that were bound and neither terminating nor terminated. */
    public long getMaxBoundCount() {
        return getSamples().stream().mapToLong(PodCountSample::boundCount).max().orElseThrow();
    }

    /** Returns the initial sample, followed by one sample per event. */
    public List<PodCountSample> getSamples() {
        awaitCacheSync();
        synchronized (this) {
            return List.copyOf(samples);
        }
    }

    private void awaitCacheSync() {
        AwaitilityDefaults.await("the recorder has processed every event").until(() -> {
            Set<String> currentVersions =
                    getResourceVersions(podSelection.list().getItems());
            synchronized (this) {
                return currentVersions.equals(getResourceVersions(podsByUid.values()));
            }
        });
    }

    private static Set<String> getResourceVersions(Collection<Pod> pods) {
        return pods.stream().map(pod -> pod.getMetadata().getResourceVersion()).collect(toSet());
    }

    private synchronized void handleEvent(Pod pod, boolean exists) {
        if (exists) podsByUid.put(pod.getMetadata().getUid(), pod);
        else podsByUid.remove(pod.getMetadata().getUid());
        recordSample(pod.getMetadata().getName());
    }

    private void recordSample(String podName) {
        samples.add(new PodCountSample(
                Instant.now(),
                podName,
                podsByUid.values().stream().filter(PodPredicates::isReady).count(),
                podsByUid.values().stream()
                        .filter(PodPredicates::isLiveAndBound)
                        .count()));
    }

    @Override
    public void close() {
        informer.close();
    }
}
