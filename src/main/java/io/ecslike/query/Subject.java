package io.ecslike.query;

import io.ecslike.query.Operator.Kind;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The left-hand side of a predicate. */
enum Subject {
    ATTRIBUTE("attribute:NAME"),
    TASK_GROUP("task:group"),
    EC2_INSTANCE_ID("ec2InstanceId"),
    AGENT_CONNECTED("agentConnected"),
    AGENT_VERSION("agentVersion"),
    REGISTERED_AT("registeredAt"),
    RUNNING_TASKS_COUNT("runningTasksCount");

    static final String ATTRIBUTE_PREFIX = "attribute:";

    private final String keyword;

    Subject(String keyword) {
        this.keyword = keyword;
    }

    static Optional<Subject> findByToken(String token) {
        if (token.toLowerCase(Locale.ROOT).startsWith(ATTRIBUTE_PREFIX)) return Optional.of(ATTRIBUTE);
        return Stream.of(values())
                .filter(subject -> subject.keyword.equalsIgnoreCase(token))
                .findFirst();
    }

    String getKeyword() {
        return keyword;
    }

    boolean supportsOperator(Operator operator) {
        Kind kind = operator.getKind();
        return switch (this) {
            case ATTRIBUTE -> true;
            case TASK_GROUP -> kind != Kind.ORDERING;
            case EC2_INSTANCE_ID, AGENT_CONNECTED -> kind != Kind.ORDERING && kind != Kind.EXISTENCE;
            case AGENT_VERSION, REGISTERED_AT, RUNNING_TASKS_COUNT -> kind == Kind.EQUALITY || kind == Kind.ORDERING;
        };
    }
}
