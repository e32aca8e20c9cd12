package io.ecslike.operator.runtime;

import io.ecslike.operator.leader.LeaderElectionLoop;
import io.ecslike.operator.webhook.WebhookManager;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Liveness;
import org.eclipse.microprofile.health.Readiness;

/** The checks behind {@code /q/health/ready} and {@code /q/health/live}. */
@Singleton
class HealthChecks {
    private volatile Optional<LeaderElectionLoop> electionLoop = Optional.empty();
    private volatile Optional<WebhookManager> webhookManager = Optional.empty();

    void setComponents(LeaderElectionLoop electionLoop, Optional<WebhookManager> webhookManager) {
        this.webhookManager = webhookManager;
        this.electionLoop = Optional.of(electionLoop);
    }

    /**
     * A standby replica is also ready, because it serves the webhook. A replica whose watch failure has timed out is not,
     * unless the webhook needs it: with no ready endpoint, the API server would allow every eviction.
     */
    @Produces
    @Readiness
    HealthCheck createReadinessCheck() {
        return () -> {
            boolean synced = electionLoop.filter(LeaderElectionLoop::hasSynced).isPresent();
            boolean watchTimedOut = electionLoop
                    .filter(LeaderElectionLoop::hasWatchFailureTimedOut)
                    .isPresent();
            boolean neededByWebhook = webhookManager.isPresent()
                    && electionLoop
                            .filter(LeaderElectionLoop::isAnotherReplicaLeader)
                            .isEmpty();
            boolean webhookReady =
                    webhookManager.map(WebhookManager::isListening).orElse(true);
            return HealthCheckResponse.named("ecslike")
                    .withData("synced", synced)
                    .withData("watchTimedOut", watchTimedOut)
                    .withData("webhook", webhookManager.isEmpty() ? "off" : webhookReady ? "listening" : "starting")
                    .withData(
                            "leader",
                            electionLoop.filter(LeaderElectionLoop::isLeader).isPresent())
                    .status((watchTimedOut ? neededByWebhook : synced) && webhookReady)
                    .build();
        };
    }

    @Produces
    @Liveness
    HealthCheck createLivenessCheck() {
        return () -> {
            boolean unresponsive =
                    electionLoop.filter(LeaderElectionLoop::isUnresponsive).isPresent();
            boolean deadlocked = ManagementFactory.getThreadMXBean().findDeadlockedThreads() != null;
            return HealthCheckResponse.named("ecslike")
                    .withData("stuck", unresponsive)
                    .withData("deadlocked", deadlocked)
                    .status(!unresponsive && !deadlocked)
                    .build();
        };
    }
}
