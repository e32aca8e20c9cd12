package io.ecslike.simulation;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Comparators;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.Action;
import io.ecslike.plan.Notice;
import io.ecslike.plan.Plan;
import io.ecslike.plan.Workload;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A simulated cluster that runs the operator's core. An {@link InvariantChecker} fails the test on an invalid write.
 */
public final class Simulation {
    /** Longer than any timer of the simulated services that starts or stops a task. */
    private static final Duration STABILITY_WINDOW = Duration.ofSeconds(400);

    public final VirtualClock clock = new VirtualClock();
    /** Every write that the cluster accepted, in order. */
    public final List<Action> writes = new ArrayList<>();

    final Random random;
    final FakeCluster cluster;
    final FakeWatchStream watchStream;
    final FakeResourceStore resources = new FakeResourceStore(clock);
    public final FaultInjector faults;
    final Map<String, NodeFixture> nodes = new TreeMap<>();

    final List<String> eventLog = new ArrayList<>();
    SimulatedOperator operator;

    int reconcileCount;

    final InvariantChecker invariantChecker;
    final ReconcileLoopChecker loopChecker = new ReconcileLoopChecker(this);

    private final Map<String, ServiceFixture> serviceFixtures = new HashMap<>();
    private final Map<String, StatusReport> lastReports = new HashMap<>();
    private Map<String, Integer> moveBudget = Map.of("maxConcurrent", 5, "minTaskAgeSeconds", 30);
    private Instant lastTaskWriteAt = VirtualClock.START;

    public Simulation(long seed) {
        random = new Random(seed);
        watchStream = new FakeWatchStream(clock, random);
        cluster = new FakeCluster(clock, random, watchStream, task -> isFailingRevision(task.revision()));
        invariantChecker = new InvariantChecker(cluster, watchStream, clock);
        faults = new FaultInjector(random, this::restartOperator);
        restartOperator();
    }

    public Simulation addNodes(NodeFixture... newNodes) {
        for (NodeFixture node : newNodes) {
            nodes.put(node.getName(), node);
            cluster.putNode(node.build());
        }
        return this;
    }

    /** Adds a node of the default size for each of the space-separated {@code nodeNames}. */
    public Simulation addNodes(String nodeNames) {
        return addNodes(
                Stream.of(nodeNames.split(" ")).map(NodeFixture::newNode).toArray(NodeFixture[]::new));
    }

    public Simulation updateNode(String node, Consumer<NodeFixture> mutation) {
        mutation.accept(nodes.get(node));
        return addNodes(nodes.get(node));
    }

    public Simulation cordonNode(String node) {
        return updateNode(node, fixture -> fixture.drainState(NodeProperties.DrainState.DRAINING));
    }

    public Simulation removeNode(String node) {
        nodes.remove(node);
        cluster.removeNode(node);
        return this;
    }

    public Simulation addForeignPod(String node, long mebibytes) {
        assertThat(cluster.addForeignPod(node, mebibytes)).isNotNull();
        return this;
    }

    public Simulation applyService(String service, int desiredCount, Consumer<ServiceFixture> customizer) {
        // Lets a watch without lag deliver the nodes that were just added.
        clock.runFor(Duration.ofMillis(10));
        serviceFixtures.computeIfAbsent(service, name -> new ServiceFixture(name, desiredCount)).desiredCount =
                desiredCount;

        return updateService(service, customizer);
    }

    public Simulation updateService(String service, Consumer<ServiceFixture> mutation) {
        ServiceFixture fixture = serviceFixtures.get(service);
        mutation.accept(fixture);
        putFixturePolicy();
        resources.putService(service, fixture.getUid(), fixture.buildSpec());
        return this;
    }

    /** Replaces any existing service with the same name. */
    void createService(String name, String uid, ServiceSpec spec) {
        EcsLikeService replaced = resources.services.get(name);
        if (replaced != null) {
            clock.scheduleAfter(
                    random.nextInt(5000), () -> cluster.garbageCollectService(PodFactory.getWorkloadId(replaced)));
        }
        resources.putService(name, uid, spec);
    }

    boolean isFailingRevision(String revision) {
        return resources.getImage(revision).equals("broken");
    }

    /** Stores the policy that holds the move budget and the capacity providers of the {@link ServiceFixture}s. */
    private void putFixturePolicy() {
        List<?> providers = serviceFixtures.values().stream()
                .flatMap(fixture -> fixture.providers.stream())
                .map(provider -> Map.of(
                        "name",
                        provider.name(),
                        "expression",
                        provider.nodeExpression().getText()))
                .toList();
        var policy = new PlacementPolicy();
        policy.getMetadata().setName("fixture");
        policy.setSpec(SpecMutations.JSON.convertValue(
                Map.of("moves", moveBudget, "capacityProviders", providers), PlacementPolicySpec.class));
        resources.putPolicy(policy);
    }

    void logEvent(String description) {
        eventLog.add(clock.instant() + " > " + description);
    }

    public Simulation setSpotPrice(String instanceType, String zone, String price) {
        Map<SpotPool, SpotPrices.Quote> quotes =
                new HashMap<>(resources.getPrices("default").quotes());
        quotes.put(new SpotPool(instanceType, zone), new SpotPrices.Quote(new BigDecimal(price), clock.instant()));
        resources.putMarket(MutableManifest.createMarket("default").getResource(), new SpotPrices(quotes));
        return this;
    }

    public Simulation setMoveBudget(int maxConcurrent, int minTaskAgeSeconds) {
        moveBudget = Map.of("maxConcurrent", maxConcurrent, "minTaskAgeSeconds", minTaskAgeSeconds);
        putFixturePolicy();
        return this;
    }

    public Simulation protectTask(PodInfo task, int seconds) {
        cluster.annotatePod(
                task, clock.instant().plusSeconds(seconds), task.asTask().evictionRequestedAt());
        return runForSeconds(1);
    }

    public Simulation deletePod(PodInfo task) {
        cluster.deletePod(task);
        return this;
    }

    /** Terminates the pod with a container exit, which counts as a task failure. */
    public Simulation exitPod(PodInfo task) {
        cluster.exitPod(task);
        return this;
    }

    /** Terminates the pod with a kubelet eviction, which is caused by the node and not by the task. */
    public Simulation killPod(PodInfo task) {
        cluster.killPod(task);
        return this;
    }

    /** Prevents new tasks on {@code node} from becoming ready. */
    public Simulation blockReadinessOnNode(String node) {
        cluster.readinessBlockedNodes.add(node);
        return this;
    }

    public Simulation setPodQuota(int maxPods) {
        cluster.podQuota = maxPods;
        return this;
    }

    public Simulation denyEvictions(String service) {
        cluster.evictionBlockedServices.add(service);
        return this;
    }

    public Simulation evictPod(PodInfo task) {
        new FakeEvictor(this, task).evictPod();
        return this;
    }

    public Simulation requireMemberOf(String expression) {
        var policy = new PlacementPolicy();
        policy.getMetadata().setName("required");
        policy.setSpec(SpecMutations.JSON.convertValue(
                Map.of("requiredConstraints", List.of(Map.of("type", "memberOf", "expression", expression))),
                PlacementPolicySpec.class));
        resources.putPolicy(policy);
        return this;
    }

    public Simulation clearStatus(String service) {
        resources.clearStatus(service);
        return this;
    }

    public Simulation restartOperator() {
        if (operator != null) operator.terminate();
        operator = new SimulatedOperator(this);
        relist();
        resources.connectOperator(operator);
        return this;
    }

    void relist() {
        watchStream.relist(operator, cluster);
    }

    void enqueueAllServices() {
        operator.enqueueAll();
    }

    public Simulation runForSeconds(int seconds) {
        clock.runFor(Duration.ofSeconds(seconds));
        return this;
    }

    /** Runs until no task has been started or stopped for STABILITY_WINDOW. */
    public Simulation runUntilStable() {
        return runUntilStableSince(clock.instant());
    }

    /** Like {@link #runUntilStable}, but the time since {@code windowStart} counts towards the window. */
    Simulation runUntilStableSince(Instant windowStart) {
        Instant deadline = clock.instant().plus(Duration.ofHours(12));
        while (Comparators.max(lastTaskWriteAt, windowStart)
                .plus(STABILITY_WINDOW)
                .isAfter(clock.instant())) {
            clock.runFor(STABILITY_WINDOW.dividedBy(4));
            if (clock.instant().isAfter(deadline)) {
                throw new AssertionError("task writes did not stop within 12 simulated hours");
            }
        }
        return this;
    }

    /** Returns the live tasks of {@code service}, including waiting tasks. */
    public List<PodInfo> listTasks(String service) {
        return cluster.listServiceTasks(service).stream()
                .filter(PodInfo::isActive)
                .toList();
    }

    /** Returns counts such as "a1:2 b1:1", with "waiting:n" last. */
    public String countTasksByNode(String service) {
        return formatTaskCounts(service, pod -> pod.node() == null ? "waiting" : pod.node());
    }

    public String countTasksByZone(String service) {
        return formatTaskCounts(
                service, pod -> pod.node() == null ? "waiting" : pod.node().substring(0, 1));
    }

    public String countTasksByImage(String service) {
        return formatTaskCounts(
                service,
                pod -> pod.node() == null
                        ? "waiting"
                        : resources.getImage(pod.asTask().revision()));
    }

    public long countNodesInUse() {
        return cluster.pods.values().stream()
                .map(PodInfo::node)
                .filter(Objects::nonNull)
                .distinct()
                .count();
    }

    public Plan getLastPlan(String service) {
        return ((StatusReport.Planned) getLastReport(service)).plan();
    }

    /** Returns the status as stored in the fake API server. */
    public ServiceStatus getStatus(String service) {
        return resources.services.get(service).getStatus();
    }

    StatusReport getLastReport(String service) {
        return lastReports.get(service);
    }

    void recordReport(String service, StatusReport report) {
        reconcileCount++;
        lastReports.put(service, report);
    }

    public String getNoticeText(String service) {
        return getLastPlan(service).notices().stream().map(Notice::message).collect(joining(" "));
    }

    public List<Action.CreatePod> listMoves() {
        return writes.stream()
                .filter(write -> write instanceof Action.CreatePod
                        && write.pod().node() != null
                        && write.pod().asTask().moveSource() != null)
                .map(Action.CreatePod.class::cast)
                .toList();
    }

    ApiResult applyWrite(Workload service, Plan plan, Action action) {
        eventLog.add(clock.instant() + " " + formatAction(action));
        invariantChecker.checkAction(service, plan, action);
        loopChecker.checkPodWrite(service, plan, action);
        ApiResult result = cluster.applyAction(action);
        if (result.isSuccess()) {
            writes.add(action);
            // Ignore writes of waiting pods: they cycle through spot pools indefinitely while no capacity appears.
            if (action.pod().node() != null) lastTaskWriteAt = clock.instant();
        }

        return result;
    }

    private static String formatAction(Action action) {
        Object reason = action instanceof Action.CreatePod createPod
                ? createPod.reason()
                : action instanceof Action.StopPod stopPod ? stopPod.reason() : "";
        PodInfo pod = action.pod();
        return action.getClass().getSimpleName() + " " + pod.name() + " "
                + pod.asTask().revision() + " on " + pod.node() + " " + reason;
    }

    private String formatTaskCounts(String service, Function<PodInfo, String> groupKey) {
        return listTasks(service).stream().collect(groupingBy(groupKey, TreeMap::new, counting())).entrySet().stream()
                .map(entry -> entry.getKey() + ":" + entry.getValue())
                .collect(joining(" "));
    }
}
