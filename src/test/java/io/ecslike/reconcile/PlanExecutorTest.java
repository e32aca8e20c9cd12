package io.ecslike.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Workload;
import io.ecslike.sandbox.AwaitilityDefaults;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.ServiceFixture;
import io.ecslike.simulation.VirtualClock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PlanExecutorTest {
    private static final Instant NOW = VirtualClock.START;

    private final AtomicReference<Instant> now = new AtomicReference<>(NOW);
    private final ManualPodClient podClient = new ManualPodClient();
    private final SchedulerCache schedulerCache = new SchedulerCache(
            new ReconcileQueue() {
                @Override
                public void enqueue(WorkloadKey key) {}

                @Override
                public void enqueueMatching(Predicate<WorkloadKey> filter) {}
            },
            new Random(1),
            Set::of);
    private final PlanExecutor executor = new PlanExecutor(now::get, schedulerCache, podClient, (_, _, _) -> true, 2);

    /** Completes a write only when the test does. */
    private static final class ManualPodClient implements PodClient {
        final BlockingQueue<Map.Entry<String, CompletableFuture<ApiResult>>> writes = new LinkedBlockingQueue<>();

        @Override
        public PodWriter createWriter(PlannedService planned) {
            return action -> {
                CompletableFuture<ApiResult> result = new CompletableFuture<>();
                writes.add(Map.entry(action.pod().asTask().service(), result));
                return result;
            };
        }

        @Override
        public PodInfo getPod(String namespace, String name) {
            return null;
        }

        String acceptNextWrite() throws InterruptedException {
            var write = writes.poll(60, TimeUnit.SECONDS);
            write.getValue().complete(new ApiResult(201, ""));
            return write.getKey();
        }
    }

    @BeforeEach
    void addNode() {
        schedulerCache.updateNode(
                NodeFixture.newNode("a1").size(100_000, 102_400).build());
    }

    @Test
    void burstDoesNotStarveOtherServices() throws InterruptedException {
        startExecution(new ServiceFixture("burst", 50).buildWorkload());
        startExecution(new ServiceFixture("small", 1).buildWorkload());
        assertThat(podClient.writes).as("writes in flight").hasSize(2);

        List<String> order = new ArrayList<>();
        while (order.size() < 51) order.add(podClient.acceptNextWrite());

        assertThat(order.indexOf("small")).isBetween(2, 3);
    }

    @Test
    void pendingWriteOfDeletedServiceStaysReservedUntilConfirmationTimeout() throws Exception {
        Workload web = new ServiceFixture("web", 1).buildWorkload();
        var execution = startExecution(web);
        podClient.acceptNextWrite();
        execution.get();

        schedulerCache.forgetWorkload(web.id().key());
        schedulerCache.runPeriodicWork(NOW.plusSeconds(1));
        assertThat(schedulerCache.listTasks(web.id(), PodInfo.OwnerKind.REPLICA))
                .extracting(PodInfo::node)
                .containsExactly("a1");

        schedulerCache.runPeriodicWork(NOW.plusSeconds(60));
        assertThat(schedulerCache.listTasks(web.id(), PodInfo.OwnerKind.REPLICA))
                .isEmpty();
    }

    @Test
    void eachWriteRecordsItsOwnCompletionTime() throws Exception {
        var execution = startExecution(new ServiceFixture("web", 2).buildWorkload());

        podClient.acceptNextWrite();
        now.set(NOW.plusSeconds(5));
        podClient.acceptNextWrite();

        assertThat(execution.get().execution().accepted())
                .extracting(ExecutionResult.AcceptedWrite::completedAt)
                .containsExactly(NOW, NOW.plusSeconds(5));
    }

    /** Returns once the executing thread is blocked on a permit or a response. */
    private FutureTask<PlanExecutor.AppliedPlan> startExecution(Workload service) {
        var planned =
                new PlannedService(service, schedulerCache.planAndAssume(service, PersistedState.NONE, NOW), Map.of());
        var execution = new FutureTask<>(() -> executor.executePlan(planned));
        Thread thread = Thread.ofPlatform().daemon().start(execution);
        AwaitilityDefaults.await("the thread is blocked").until(() -> thread.getState() == Thread.State.WAITING);
        return execution;
    }
}
