package io.ecslike.plan;

import java.util.List;

/**
 * What one plan of a service means for the cluster-wide scheduling of moves.
 *
 * @param steadyState whether all desired tasks are healthy at the target revision
 * @param waitingForBudget whether a move was found, and only the move budget prevented it
 * @param consolidatable whether consolidation may assign moves to the service
 * @param evictsBeforeReplacement whether the plan evicts a ready task whose replacement has no reserved capacity yet
 * @param consumedMoves the assigned consolidation moves that the plan started or dropped
 */
public record MoveStatus(
        boolean steadyState,
        boolean waitingForBudget,
        boolean consolidatable,
        boolean evictsBeforeReplacement,
        List<Move> consumedMoves) {
    static final MoveStatus NONE = new MoveStatus(false, false, false, false, List.of());
}
