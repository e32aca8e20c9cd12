package io.ecslike.simulation;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ecslike.plan.Action;
import io.ecslike.plan.Notice;
import io.ecslike.reconcile.StatusReport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Runs random histories with injected faults. {@link InvariantChecker} checks every write, and every service must
 * converge at the end. Select histories with {@code -Decslike.histories=100000} and {@code -Decslike.firstSeed=N}.
 */
class SimulationTest {
    private static final int HISTORY_COUNT = Integer.getInteger("ecslike.histories", 1000);
    private static final int FIRST_SEED = Integer.getInteger("ecslike.firstSeed", 0);

    @Test
    void everyHistorySatisfiesInvariantsAndConverges() {
        List<String> failures = new ArrayList<>();
        for (int seed = FIRST_SEED; seed < FIRST_SEED + HISTORY_COUNT && failures.size() < 10; seed++) {
            Simulation simulation = new Simulation(seed);
            try {
                runHistory(simulation);
            } catch (AssertionError | RuntimeException e) {
                if (HISTORY_COUNT == 1) throw new AssertionError(FailureReport.renderReport(simulation), e);
                failures.add("seed " + seed + ": " + e);
            }
        }
        assertThat(failures).isEmpty();
    }

    private static void runHistory(Simulation simulation) {
        RandomEventGenerator eventGenerator = new RandomEventGenerator(simulation);
        eventGenerator.initializeCluster();
        for (int remainingEvents = 5 + simulation.random.nextInt(25); remainingEvents > 0; remainingEvents--) {
            simulation.runForSeconds(List.of(0, 0, 1, 3, 15, 70).get(simulation.random.nextInt(6)));
            eventGenerator.injectRandomEvent();
        }
        eventGenerator.stopFaultInjection();
        Instant faultsEndedAt = simulation.clock.instant();
        // An eviction request expires after 15 minutes.
        if (simulation.cluster.pods.values().stream()
                .anyMatch(pod -> pod.task() != null && pod.asTask().evictionRequestedAt() != null)) {
            simulation.runForSeconds(900);
        }
        simulation.runUntilStable();

        // Subtract writes: a search for spot capacity may still be running, and each of its writes may requeue the
        // service.
        int initialIdleReconcileCount = simulation.reconcileCount - simulation.writes.size();
        simulation.runForSeconds(60);
        assertTrue(
                simulation.reconcileCount - simulation.writes.size() - initialIdleReconcileCount
                        <= 15 * simulation.resources.services.size(),
                "more than 15 reconciles without a write per service in 60 s");

        // A back-off may have expired meanwhile. Timers fire at whole seconds after an event, so offset the next check
        // by 500 ms.
        simulation.runUntilStableSince(faultsEndedAt).clock.runFor(Duration.ofMillis(500));
        int initialWriteCount = simulation.writes.size();
        simulation.enqueueAllServices();
        simulation.clock.runFor(Duration.ofMillis(30));
        simulation.resources.services.values().forEach(simulation.loopChecker::checkFinalStatus);
        // Conflicting policies suspend a service, and a revision that was never stored cannot be rolled back to.
        List<ConvergenceChecker> checkers = new ArrayList<>();
        for (String name : simulation.resources.services.keySet()) {
            if (simulation.getLastReport(name) instanceof StatusReport.Planned report
                    && !simulation.loopChecker.hasLostTargetRevision(report)) {
                checkers.add(new ConvergenceChecker(simulation, report.service(), report.plan()));
            }
        }
        // A back-off after repeated failures may expire at any time.
        Set<String> pausedServices = checkers.stream()
                .filter(service -> service.hasAnyNotice(Notice.Kind.MOVES_PAUSED, Notice.Kind.LAUNCH_THROTTLED))
                .map(service -> service.service().id().name())
                .collect(toSet());
        assertTrue(
                simulation.writes.stream()
                        .skip(initialWriteCount)
                        .map(Action::pod)
                        .allMatch(pod -> pod.node() == null
                                || pausedServices.contains(pod.asTask().service())),
                "a forced reconcile wrote a pod, so an earlier event did not requeue its service");
        checkers.forEach(ConvergenceChecker::assertConverged);
    }
}
