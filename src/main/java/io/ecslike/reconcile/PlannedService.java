package io.ecslike.reconcile;

import io.ecslike.convert.PodFactory;
import io.ecslike.plan.Plan;
import io.ecslike.plan.Workload;
import java.util.Map;

/**
 * A plan with the inputs needed to execute it. Its actions are assumed in the scheduler cache.
 *
 * @param podFactories by revision hash
 */
public record PlannedService(Workload service, Plan plan, Map<String, PodFactory> podFactories) {}
