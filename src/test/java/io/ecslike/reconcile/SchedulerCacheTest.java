package io.ecslike.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.ApiResult;
import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.TerminationCause;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.Action;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.Workload;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.AttributeResolver;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.ServiceFixture;
import io.ecslike.simulation.VirtualClock;
import io.ecslike.spot.SpotPrices;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drives planning, discarding and result recording by hand, without an executor. */
class SchedulerCacheTest {
    private static final Instant START = VirtualClock.START;
    private static final RuntimeStatus HEALTHY = new RuntimeStatus(START, START, null, 0, false, null, "");
    private static final RuntimeStatus EXITED =
            new RuntimeStatus(null, START, null, 0, false, TerminationCause.EXITED, "");
    private static final RuntimeStatus REJECTED =
            new RuntimeStatus(null, null, null, 0, false, TerminationCause.REJECTED, "");

    private final Set<WorkloadKey> enqueuedKeys = new HashSet<>();
    private final ServiceFixture fixture = new ServiceFixture("web", 1);
    private Workload web = fixture.buildWorkload();
    private PersistedState persistedState = PersistedState.NONE;
    private Instant now = START;
    private final SchedulerCache cache = new SchedulerCache(
            new ReconcileQueue() {
                @Override
                public void enqueue(WorkloadKey key) {
                    enqueuedKeys.add(key);
                }

                @Override
                public void enqueueMatching(Predicate<WorkloadKey> filter) {
                    if (filter.test(web.id().key())) enqueue(web.id().key());
                }
            },
            new Random(1),
            Set::of);

    @BeforeEach
    void addNode() {
        cache.updateNode(NodeFixture.newNode("a1").build());
    }

    @Test
    void discardedPlansDoNotAdvanceLaunchThrottle() {
        putTask("web-0", "a1", EXITED);
        for (int attempt = 0; attempt < 5; attempt++) cache.discardPlan(web, planService());

        assertThat(listCreatedNodes(planService())).containsExactly("a1");
    }

    @Test
    void discardedPlanDoesNotStartNodeBackoff() {
        PodInfo task = putTask("web-0", "a1", REJECTED);
        Plan discardedPlan = planService();
        assertThat(listCreatedNodes(discardedPlan))
                .as("the node is avoided in the same plan")
                .isEmpty();
        cache.discardPlan(web, discardedPlan);
        cache.deletePod(task.getKey());

        assertThat(listCreatedNodes(planService())).containsExactly("a1");
    }

    @Test
    void thirdExitThrottlesReplacementInSamePlan() {
        List<Integer> createCounts = new ArrayList<>();
        for (int index = 0; index < 3; index++) {
            PodInfo task = putTask("web-" + index, "a1", EXITED);
            createCounts.add(listCreatedNodes(executeDeletes(ApiResult.OK)).size());
            cache.deletePod(task.getKey());
        }
        assertThat(createCounts).containsExactly(1, 1, 0);
    }

    @Test
    void discardedPlanDoesNotConsumeConsolidationMove() {
        fixture.desiredCount = 2;
        fixture.strategyRebalancing = true;
        web = fixture.withStrategies(ServiceFixture.binpackMemory()).buildWorkload();
        cache.updateNode(NodeFixture.newNode("a2").build());
        putTask("web-0", "a1", HEALTHY);
        putTask("web-1", "a2", HEALTHY);
        now = START.plus(Duration.ofHours(1));
        assertThat(executeDeletes(ApiResult.OK).actions()).isEmpty();
        cache.runPeriodicWork(now);

        cache.discardPlan(web, planService());

        assertThat(listCreatedNodes(executeDeletes(ApiResult.OK))).containsExactly("a1");
        assertThat(planService().actions())
                .as("the executed plan consumed the move")
                .isEmpty();
    }

    @Test
    void eventDuringExecutionMatchesQueueingHint() {
        fixture.memoryMib = 8192;
        web = fixture.buildWorkload();
        planService();
        enqueuedKeys.clear();

        cache.updateNode(NodeFixture.newNode("a2").memoryMib(16_384).build());

        assertThat(enqueuedKeys).containsExactly(web.id().key());
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 404, 500, ApiResult.NO_RESPONSE})
    void exitedTaskIsCountedOnceWhenItsDeleteFails(int statusCode) {
        fixture.circuitBreaker = true;
        web = fixture.buildWorkload();
        PodInfo task = putTask("web-0", "a1", EXITED);
        for (int attempt = 0; attempt < 5; attempt++) {
            Plan plan = executeDeletes(new ApiResult(statusCode, ""));
            assertThat(plan.getDeployment().state()).isEqualTo(DeploymentState.RolloutState.IN_PROGRESS);
            assertThat(listCreatedNodes(plan)).as("launches are not throttled").hasSize(1);
        }

        cache.deletePod(task.getKey());

        assertThat(executeDeletes(ApiResult.OK).getDeployment().terminatedCount())
                .isEqualTo(1);
        assertThat(executeDeletes(ApiResult.OK).getDeployment().terminatedCount())
                .isEqualTo(1);
    }

    @Test
    void exitedTaskIsCountedOnceAcrossRestarts() {
        PodInfo task = putTask("web-0", "a1", EXITED);
        executeDeletes(new ApiResult(403, ""));
        cache.forgetPlanningState(web.id().key());

        assertThat(executeDeletes(ApiResult.OK).getDeployment().terminatedCount())
                .isEqualTo(1);
        cache.deletePod(task.getKey());
        assertThat(executeDeletes(ApiResult.OK).getDeployment().terminatedCount())
                .isEqualTo(1);
    }

    @Test
    void newValueOfMappedZoneLabelEnqueuesService() {
        EffectiveRules rules = web.rules();
        var attributes = new AttributeResolver(Map.of(AttributeResolver.AVAILABILITY_ZONE, "rack"));
        var mappedRules = new EffectiveRules(
                rules.strategies(),
                rules.constraints(),
                attributes,
                rules.deploymentLimits(),
                rules.zoneRebalancing(),
                rules.strategyRebalancing(),
                rules.spot(),
                rules.providers(),
                rules.moveBudget(),
                rules.sources());
        web = new ReplicaService(
                web.id(), 2, mappedRules, SpotPrices.NONE, web.progressDeadline(), web.revision(), web.templates());
        cache.updateNode(NodeFixture.newNode("a1").label("rack", "1").build());
        putTask("web-0", "a1", HEALTHY);
        putTask("web-1", "a1", HEALTHY);
        executeDeletes(ApiResult.OK);
        enqueuedKeys.clear();

        cache.updateNode(NodeFixture.newNode("a2").label("rack", "1").build());
        assertThat(enqueuedKeys).isEmpty();
        cache.updateNode(NodeFixture.newNode("a3").label("rack", "2").build());
        assertThat(enqueuedKeys).containsExactly(web.id().key());
    }

    private Plan planService() {
        return cache.planAndAssume(web, persistedState, now);
    }

    /** Plans and records {@code deleteResult} for every delete. Other writes are skipped. */
    private Plan executeDeletes(ApiResult deleteResult) {
        Plan plan = planService();
        List<ExecutionResult.AcceptedWrite> accepted = new ArrayList<>();
        List<ExecutionResult.FailedWrite> failed = new ArrayList<>();
        for (Action action : plan.actions()) {
            boolean isDelete = action instanceof Action.StopPod;
            if (isDelete && deleteResult.isSuccess()) {
                accepted.add(new ExecutionResult.AcceptedWrite(action, now));
                continue;
            }
            if (isDelete) failed.add(new ExecutionResult.FailedWrite(action, deleteResult));
            cache.forgetAction(action);
        }
        Plan executedPlan = cache.recordResult(web, plan, new ExecutionResult(accepted, failed), now);
        persistedState = executedPlan.persistedState();
        return executedPlan;
    }

    private static List<String> listCreatedNodes(Plan plan) {
        return plan.actions().stream()
                .filter(Action::placesTask)
                .map(action -> action.pod().node())
                .toList();
    }

    private PodInfo putTask(String name, String node, RuntimeStatus status) {
        PodRequirements requirements = web.templates().get(web.revision()).requirements();
        var pod = new PodInfo(
                web.id().namespace(),
                name,
                "uid-" + name,
                node,
                requirements.labels(),
                PodInfo.Reservation.of(requirements),
                PodInfo.OwnerKind.REPLICA,
                web.id().uid(),
                null,
                new PodLifecycle(START, BindingState.BOUND, status),
                new TaskInfo("web", web.revision(), Set.of(), null, null, null, null));
        cache.updatePod(pod);
        return pod;
    }
}
