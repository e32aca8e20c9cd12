package io.ecslike.planner;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.ecslike.model.ApiResult;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.PlanningState;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.Workload;
import io.ecslike.query.AttributeResolver;
import io.ecslike.rebalance.MoveScheduler;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * Makes all scheduling decisions, for both the operator and the CLI. Not thread-safe, like ClusterState.
 *
 * <p>Planning has two phases:
 *
 * <ol>
 *   <li>{@link #planService} applies the plan's actions to the ClusterState, so the next service cannot reserve the same
 *       capacity, and registers its queueing hint, so no event during execution is missed.
 *   <li>{@link #recordResult} advances the back-offs and consumes the consolidation moves. It is not called for a
 *       discarded plan.
 * </ol>
 */
public final class Planner {
    private final ClusterState clusterState;
    private final RandomGenerator random;
    private final Supplier<Set<String>> instanceTypes;
    private final MoveScheduler moveScheduler;
    private final WorkloadPlanner<ReplicaService> replicaPlanner;
    private final WorkloadPlanner<DaemonService> daemonPlanner = new DaemonPlanner();
    private final Map<WorkloadKey, WorkloadEntry> entries = new HashMap<>();
    private final Map<WorkloadKey, Predicate<NodeInfo>> queueingHints = new HashMap<>();
    private final Multiset<String> zoneLabels = HashMultiset.create();

    private static final class WorkloadEntry {
        Workload workload;
        PlanningState state = PlanningState.INITIAL;

        /** Changes only when a plan writes to a placed task, so repeated plans of a blocked service select the same random nodes. */
        long randomSeed;

        WorkloadEntry(Workload workload, long randomSeed) {
            this.workload = workload;
            this.randomSeed = randomSeed;
        }
    }

    /**
     * Creates a planner.
     *
     * @param instanceTypes the instance types that a node autoscaler might launch, over which patterns are expanded
     */
    public Planner(ClusterState clusterState, RandomGenerator random, Supplier<Set<String>> instanceTypes) {
        this.clusterState = clusterState;
        this.random = random;
        this.instanceTypes = instanceTypes;
        moveScheduler = new MoveScheduler(clusterState);
        replicaPlanner = new ReplicaPlanner(moveScheduler);
    }

    public Plan planService(Workload workload, PersistedState persistedState, Instant now) {
        WorkloadEntry entry = updateEntry(workload);
        var planRandom = new SplittableRandom(entry.randomSeed);
        moveScheduler.beginPlan(workload);
        Plan plan = switch (workload) {
            case ReplicaService service -> {
                Plan replicaPlan = replicaPlanner.planWorkload(createContext(service, planRandom, now), persistedState);
                moveScheduler.assumePlan(service, replicaPlan, now);
                yield replicaPlan;
            }
            case DaemonService service ->
                daemonPlanner.planWorkload(createContext(service, planRandom, now), persistedState);
        };
        queueingHints.compute(workload.id().key(), (_, _) -> plan.queueingHint());
        return plan;
    }

    /** Commits the executed {@code plan}. Returns it with the persisted state that follows from {@code result}. */
    public Plan recordResult(Workload workload, Plan plan, ExecutionResult result, Instant now) {
        WorkloadEntry entry = updateEntry(workload);
        entry.state = plan.nextState().withResult(result, now);
        if (plan.actions().stream().anyMatch(action -> action.pod().node() != null)) {
            entry.randomSeed = random.nextLong();
        }
        moveScheduler.recordResult(workload.id().key(), plan.moveStatus(), result, now);
        return plan.withDeployment(plan.getDeployment().excludeUndeletedTasks(entry.state.getUndeletedTasks()));
    }

    /** Withdraws what the service's latest plan registered for moves, because that plan will not be executed. */
    public void discardPlan(WorkloadKey key) {
        moveScheduler.withdrawPlan(key);
    }

    public void cancelMoveRequests(WorkloadKey key) {
        moveScheduler.cancelMoveRequests(key);
    }

    /** Backs off from creating pods of {@code revision}, as after a rejected create. */
    public void recordDryRunError(Workload workload, String revision, ApiResult error, Instant now) {
        WorkloadEntry entry = updateEntry(workload);
        entry.state = entry.state.withCreateError(revision, error, now);
    }

    /** Explains where a replica service's next task would be placed and which task would be stopped first. Modifies nothing. */
    public PlacementExplanation explainPlacement(Workload service, PersistedState persistedState, Instant now) {
        return PlacementExplanation.of(
                PlanningContext.of(service, clusterState, PlanningState.INITIAL, now, random, instanceTypes),
                persistedState);
    }

    /** Discards the planning state of a service that was deleted or whose rules cannot be resolved. */
    public void forgetService(WorkloadKey key) {
        WorkloadEntry entry = entries.remove(key);
        if (entry != null) zoneLabels.remove(getZoneLabel(entry.workload));
        queueingHints.remove(key);
        moveScheduler.forgetService(key);
    }

    /**
     * Returns the keys of the services whose queueing hint matches the changed {@code nodeInfo}. Removes those hints, so
     * a service is returned at most once per plan.
     */
    public List<WorkloadKey> pollServicesAffectedBy(NodeInfo nodeInfo) {
        List<WorkloadKey> serviceKeys = new ArrayList<>();
        queueingHints.entrySet().removeIf(entry -> entry.getValue().test(nodeInfo) && serviceKeys.add(entry.getKey()));
        return serviceKeys;
    }

    /** Returns the keys of the services that can start a move now. */
    public Set<WorkloadKey> findServicesReadyToMove(Instant now) {
        return moveScheduler.scheduleMoves(service -> createContext(service, random, now), now);
    }

    /** Returns the node labels that services read zones from: the standard one, and those that policies map it to. */
    public Set<String> listZoneLabels() {
        return Sets.union(Set.of(NodeProperties.ZONE_LABEL), zoneLabels.elementSet());
    }

    private <W extends Workload> PlanningContext<W> createContext(
            W workload, RandomGenerator contextRandom, Instant now) {
        PlanningState state = requireNonNull(entries.get(workload.id().key())).state;
        return PlanningContext.of(workload, clusterState, state, now, contextRandom, instanceTypes);
    }

    private WorkloadEntry updateEntry(Workload workload) {
        WorkloadKey key = workload.id().key();
        WorkloadEntry entry = entries.get(key);
        if (entry == null || !entry.workload.id().equals(workload.id())) {
            forgetService(key);
            entry = new WorkloadEntry(workload, random.nextLong());
            entries.put(key, entry);
        } else {
            zoneLabels.remove(getZoneLabel(entry.workload));
            entry.state = entry.state.withSpecChange(entry.workload, workload);
            entry.workload = workload;
        }
        zoneLabels.add(getZoneLabel(workload));
        return entry;
    }

    private static String getZoneLabel(Workload workload) {
        return workload.rules().attributes().getLabelKey(AttributeResolver.AVAILABILITY_ZONE);
    }
}
