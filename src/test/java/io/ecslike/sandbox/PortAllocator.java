package io.ecslike.sandbox;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Allocates free loopback ports. */
public final class PortAllocator {
    private static final Set<Integer> ALLOCATED_PORTS = ConcurrentHashMap.newKeySet();

    private static final int PORT_RANGE_SIZE = 4500;
    /** Each test fork has its own range, because a port stays unbound for some time after it is allocated. */
    private static final int FIRST_PORT = 11_000 + Integer.getInteger("ecslike.fork", 0) % 4 * PORT_RANGE_SIZE;

    private PortAllocator() {}

    /**
     * Returns a port below the ephemeral range, so that no outgoing connection takes it while its server (re)starts.
     */
    public static int allocatePort() {
        return ThreadLocalRandom.current()
                .ints(1000, FIRST_PORT, FIRST_PORT + PORT_RANGE_SIZE)
                .filter(port -> ALLOCATED_PORTS.add(port) && isFree(port))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no free port on loopback"));
    }

    private static boolean isFree(int port) {
        try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException portInUse) {
            return false;
        }
    }
}
