package io.ecslike.model;

/** A port that a pod reserves on its node. */
public record HostPort(int port, String protocol, String ip) {
    public static final String ANY_IP = "0.0.0.0";

    public boolean conflictsWith(HostPort other) {
        return port == other.port
                && protocol.equals(other.protocol)
                && (ip.equals(other.ip) || ip.equals(ANY_IP) || other.ip.equals(ANY_IP));
    }
}
