package io.ecslike.plan;

import io.ecslike.model.PodRequirements;
import java.time.Duration;

/**
 * One revision's pod properties after admission.
 *
 * @param minReady how long a task must be ready before it is healthy
 * @param startupTime how long a running task may be unready before it counts as failing
 */
public record RevisionTemplate(
        String revision, PodRequirements requirements, Duration minReady, Duration startupTime) {}
