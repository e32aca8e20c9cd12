package io.ecslike.aws;

import java.util.Set;
import java.util.stream.Collectors;
import software.amazon.awssdk.services.ec2.model.InstanceType;

/** The names of EC2's instance types, so that a pattern can be expanded to types that no node has yet. */
public final class InstanceTypes {
    private static final Set<String> KNOWN_TYPES =
            InstanceType.knownValues().stream().map(InstanceType::toString).collect(Collectors.toUnmodifiableSet());

    private InstanceTypes() {}

    /** Returns the types in the SDK's InstanceType enum, as of the SDK's release. Makes no network request. */
    public static Set<String> getKnownTypes() {
        return KNOWN_TYPES;
    }
}
