package io.ecslike.query;

import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed expression of the cluster query language. Thread-safe. Two expressions are equal if their text is equal. */
public final class Expression {
    public static final int MAX_LENGTH = 2000;
    public static final int MAX_NESTING = 32;

    private final String text;
    private final ExpressionNode condition;
    private final List<String> warnings;
    private final Set<Subject> subjects = EnumSet.noneOf(Subject.class);
    private final Set<String> attributes = new LinkedHashSet<>();

    Expression(String text, ExpressionNode condition, Collection<String> warnings) {
        this.text = text;
        this.condition = condition;
        this.warnings = List.copyOf(warnings);
        collectSubjects(condition);
    }

    /**
     * Parses {@code text}.
     *
     * @throws QueryException if it is invalid or exceeds a limit
     */
    public static Expression parse(String text) {
        return new Parser(text).parse();
    }

    public boolean matches(ContainerInstance instance, AttributeResolver attributeResolver) {
        return condition.evaluate(instance, attributeResolver);
    }

    /**
     * Whether the expression reads a subject that changes in normal operation. A running task is never moved for such
     * an expression.
     */
    public boolean isCheckedAtPlacementOnly() {
        return dependsOnTasks() || subjects.contains(Subject.AGENT_CONNECTED);
    }

    /** Whether placing or stopping a task can change the result. */
    public boolean dependsOnTasks() {
        return subjects.contains(Subject.TASK_GROUP) || subjects.contains(Subject.RUNNING_TASKS_COUNT);
    }

    /** Returns the names of the referenced attributes, in order of appearance. */
    public Set<String> getAttributes() {
        return Collections.unmodifiableSet(attributes);
    }

    /** Returns warnings about probable errors in a valid expression. */
    public List<String> getWarnings() {
        return warnings;
    }

    public String getText() {
        return text;
    }

    ExpressionNode getCondition() {
        return condition;
    }

    private void collectSubjects(ExpressionNode node) {
        switch (node) {
            case ExpressionNode.AttributePredicate predicate -> attributes.add(predicate.name());
            case ExpressionNode.InstancePredicate predicate -> subjects.add(predicate.subject());
            case ExpressionNode.Not not -> collectSubjects(not.operand());
            case ExpressionNode.LogicalOperation operation ->
                operation.operands().forEach(this::collectSubjects);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Expression expression && text.equals(expression.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
