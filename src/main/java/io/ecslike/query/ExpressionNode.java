package io.ecslike.query;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A node of an expression's syntax tree. */
sealed interface ExpressionNode {
    boolean evaluate(ContainerInstance instance, AttributeResolver attributes);

    /** Operands joined by {@code and} if {@code conjunction} is true, otherwise by {@code or}. */
    record LogicalOperation(boolean conjunction, List<ExpressionNode> operands) implements ExpressionNode {
        @Override
        public boolean evaluate(ContainerInstance instance, AttributeResolver attributes) {
            for (ExpressionNode operand : operands) {
                if (operand.evaluate(instance, attributes) != conjunction) return !conjunction;
            }
            return conjunction;
        }
    }

    record Not(ExpressionNode operand) implements ExpressionNode {
        @Override
        public boolean evaluate(ContainerInstance instance, AttributeResolver attributes) {
            return !operand.evaluate(instance, attributes);
        }
    }

    /**
     * A predicate on an attribute, which may be absent from a node.
     *
     * @param literals the argument values
     * @param predicate the operator without its negation: the same for {@code ==} and {@code !=}
     */
    record AttributePredicate(String name, Operator operator, List<String> literals, Predicate<String> predicate)
            implements ExpressionNode {
        @Override
        public boolean evaluate(ContainerInstance instance, AttributeResolver attributes) {
            return matchesValue(attributes.findValue(name, instance.node()));
        }

        /** As on ECS, a missing attribute fails every operator except {@code !exists}, including {@code !=}. */
        boolean matchesValue(@Nullable String value) {
            return value == null ? operator == Operator.NOT_EXISTS : predicate.test(value) != operator.isNegated();
        }
    }

    /** A predicate on any subject other than an attribute. */
    record InstancePredicate(Subject subject, Predicate<ContainerInstance> predicate) implements ExpressionNode {
        @Override
        public boolean evaluate(ContainerInstance instance, AttributeResolver attributes) {
            return predicate.test(instance);
        }
    }
}
