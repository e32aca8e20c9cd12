package io.ecslike.simulation;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.reconcile.WatchHealth;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Injects random spec changes, node changes, price changes and network faults into a simulation. */
final class RandomEventGenerator {
    private final Simulation simulation;
    private final SpecMutator specMutator;
    private final RandomChoices randomChoices;
    private final Map<String, Runnable> eventsByName = new LinkedHashMap<>();
    private int nextNodeIndex;

    RandomEventGenerator(Simulation simulation) {
        this.simulation = simulation;
        specMutator = new SpecMutator(simulation);
        randomChoices = new RandomChoices(simulation.random);
        eventsByName.put("scale", specMutator::scaleService);
        eventsByName.put("deploy", specMutator::deployRevision);
        eventsByName.put("change rules", specMutator::changeRules);
        eventsByName.put("edit policy", specMutator::mutatePolicy);
        eventsByName.put("relabel namespace", specMutator::relabelNamespace);
        eventsByName.put("replace service", specMutator::replaceService);
        eventsByName.put("edit market", specMutator::mutateMarket);
        eventsByName.put("change price", specMutator::changePrice);
        eventsByName.put("add node", this::addNode);
        eventsByName.put(
                "cordon",
                () -> mutateRandomNode(
                        node -> node.drainState(randomChoices.pickOne(NodeProperties.DrainState.values()))));
        eventsByName.put(
                "relabel", () -> mutateRandomNode(node -> node.label("tier", randomChoices.pickOne("gold", null))));
        eventsByName.put("taint", () -> mutateRandomNode(node -> node.tainted("dedicated")));
        eventsByName.put(
                "set node readiness",
                () -> mutateRandomNode(node -> node.notReadySince(randomChoices.pickOne(getCurrentTime(), null))));
        eventsByName.put(
                "block pod readiness on node",
                () -> randomChoices
                        .pickOptional(simulation.nodes.keySet())
                        .ifPresent(simulation::blockReadinessOnNode));
        eventsByName.put(
                "delete node",
                () -> randomChoices.pickOptional(simulation.nodes.keySet()).ifPresent(simulation::removeNode));
        eventsByName.put(
                "bind foreign pod",
                () -> randomChoices
                        .pickOptional(simulation.nodes.keySet())
                        .ifPresent(node -> simulation.cluster.addForeignPod(node, randomChoices.pickOne(512, 2048))));
        eventsByName.put(
                "delete pod",
                () -> randomChoices
                        .pickOptional(simulation.cluster.pods.values())
                        .ifPresent(simulation::deletePod));
        eventsByName.put(
                "kill task",
                () -> mutateRandomTask(
                        randomChoices.drawOneIn(2) ? simulation.cluster::killPod : simulation.cluster::exitPod));
        eventsByName.put(
                "protect",
                () -> mutateRandomTask(task -> simulation.cluster.annotatePod(
                        task, getCurrentTime().plusSeconds(randomChoices.nextInt(200)), null)));
        eventsByName.put(
                "request eviction",
                () -> mutateRandomTask(task ->
                        simulation.cluster.annotatePod(task, task.asTask().protectedUntil(), getCurrentTime())));
        eventsByName.put(
                "deny evictions",
                () -> randomChoices
                        .pickOptional(simulation.resources.services.keySet())
                        .ifPresent(simulation::denyEvictions));
        eventsByName.put("quota", () -> simulation.setPodQuota(randomChoices.pickOne(4, 10, Integer.MAX_VALUE)));
        eventsByName.put("evict", () -> mutateRandomTask(simulation::evictPod));
        addControlPlaneFaults();
    }

    private void addControlPlaneFaults() {
        FaultInjector faults = simulation.faults;
        eventsByName.put("restart", simulation::restartOperator);
        eventsByName.put(
                "clear status",
                () -> randomChoices
                        .pickOptional(simulation.resources.services.keySet())
                        .ifPresent(simulation::clearStatus));
        eventsByName.put("expire watch", simulation::relist);
        eventsByName.put("lag", () -> simulation.watchStream.maxLagMillis = randomChoices.pickOne(5, 500, 8000));
        eventsByName.put("coalesce events", () -> simulation.watchStream.coalescesEvents = true);
        eventsByName.put("set API fault rate", () -> faults.faultRate = randomChoices.pickOne(0.0, 0.1, 0.4));
        eventsByName.put("reject image", () -> faults.rejectedImage = randomChoices.pickOne("", "v1", "v2", "v3"));
        eventsByName.put("deny writes", () -> {
            faults.deniesRevisionWrites = randomChoices.drawOneIn(2);
            faults.deniesDaemonSetWrites = randomChoices.drawOneIn(2);
            faults.deniesRevisionPruning = randomChoices.drawOneIn(3);
            faults.deniesStatusWrites = randomChoices.drawOneIn(3);
            faults.podDeleteError = randomChoices.drawOneIn(3) ? FakeApiClient.FORBIDDEN : null;
        });
        eventsByName.put("break watch", () -> {
            faults.watchFailure = new WatchHealth.WatchFailure("pods", getCurrentTime(), "connection refused");
            simulation.clock.scheduleAfter(randomChoices.pickOne(2000, 40_000), () -> faults.watchFailure = null);
        });
    }

    void initializeCluster() {
        if (randomChoices.drawOneIn(4)) simulation.faults.injectedMebibytes = 64;
        for (int remainingNodes = 2 + randomChoices.nextInt(7); remainingNodes > 0; remainingNodes--) addNode();
        simulation.clock.runFor(Duration.ofMillis(10));
        specMutator.createInitialResources();
    }

    void injectRandomEvent() {
        // One draw in three is limited to the first 4 events, so that spec changes are more frequent than faults.
        List<String> eventNames = List.copyOf(eventsByName.keySet());
        String eventName = eventNames.get(randomChoices.nextInt(randomChoices.drawOneIn(3) ? 4 : eventNames.size()));
        simulation.logEvent(eventName);
        eventsByName.get(eventName).run();
    }

    void stopFaultInjection() {
        simulation.faults.clearFaults();
        simulation.watchStream.maxLagMillis = 5;
        simulation.cluster.evictionBlockedServices.clear();
        simulation.cluster.unblockReadiness();
        simulation.setPodQuota(Integer.MAX_VALUE);
        specMutator.revertInvalidManifests();
    }

    private void addNode() {
        NodeFixture node = NodeFixture.newNode(randomChoices.pickOne("a", "b", "c") + nextNodeIndex++)
                .size(randomChoices.pickOne(2000, 4000), randomChoices.pickOne(2048, 4096, 8192))
                .maxPods(randomChoices.pickOne(4, 110))
                .label("kubernetes.io/os", "linux")
                .label("kubernetes.io/arch", randomChoices.pickOne("amd64", "amd64", "arm64"))
                .label("karpenter.sh/nodepool", randomChoices.pickOne("gold", "rest"))
                .label("example.com/tier", randomChoices.pickOne("gold", null))
                .label("tier", randomChoices.pickOne("gold", null));
        if (randomChoices.drawOneIn(3)) node.gpus(2);
        if (randomChoices.drawOneIn(3)) node.spot(randomChoices.pickOne(SpecMutator.INSTANCE_TYPES));
        if (randomChoices.drawOneIn(12)) node.tainted("dedicated");
        simulation.addNodes(node);
    }

    private void mutateRandomNode(Consumer<NodeFixture> mutation) {
        randomChoices.pickOptional(simulation.nodes.keySet()).ifPresent(name -> simulation.updateNode(name, mutation));
    }

    private void mutateRandomTask(Consumer<PodInfo> mutation) {
        randomChoices
                .pickOptional(simulation.cluster.pods.values().stream()
                        .filter(pod -> pod.task() != null && pod.isActive() && FakeCluster.isBound(pod))
                        .toList())
                .ifPresent(mutation);
    }

    private Instant getCurrentTime() {
        return simulation.clock.instant();
    }
}
