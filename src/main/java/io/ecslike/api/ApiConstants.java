package io.ecslike.api;

/** The API group and version, and validation constants shared by several fields. */
public final class ApiConstants {
    public static final String GROUP = "ecslike.io";
    public static final String VERSION = "v1alpha1";

    static final String DNS_LABEL = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
    static final String LABEL_VALUE = "^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$";
    /** The largest integer that a floating-point schema bound can represent exactly (2^53 - 1). */
    static final double MAX_GENERATION = 9_007_199_254_740_991d;

    private ApiConstants() {}
}
