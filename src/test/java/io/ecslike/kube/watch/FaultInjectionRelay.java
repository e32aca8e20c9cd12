package io.ecslike.kube.watch;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback TCP relay to the sandbox's API server that injects network faults. */
final class FaultInjectionRelay implements AutoCloseable {
    private final ServerSocket serverSocket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService executor = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Set<Socket> droppingSockets = ConcurrentHashMap.newKeySet();
    private volatile boolean rejectingConnections;

    FaultInjectionRelay(int apiServerPort) throws IOException {
        executor.submit(() -> {
            while (true) {
                Socket client = serverSocket.accept();
                executor.submit(() -> relayConnection(client, apiServerPort));
            }
        });
    }

    int getPort() {
        return serverSocket.getLocalPort();
    }

    /** Keeps the existing connections open but discards their data. */
    void dropTraffic() {
        droppingSockets.addAll(sockets);
    }

    void disconnectClients() throws IOException {
        rejectingConnections = true;
        for (Socket socket : sockets) socket.close();
    }

    void acceptConnections() {
        rejectingConnections = false;
    }

    @Override
    public void close() throws IOException {
        serverSocket.close();
        disconnectClients();
        executor.shutdownNow();
    }

    private boolean relayConnection(Socket client, int apiServerPort) throws IOException {
        try (client;
                Socket server = new Socket(InetAddress.getLoopbackAddress(), apiServerPort)) {
            sockets.addAll(List.of(client, server));
            if (rejectingConnections) return false;
            executor.submit(() -> copyBytes(client, server));
            return copyBytes(server, client);
        }
    }

    private boolean copyBytes(Socket source, Socket destination) throws IOException {
        byte[] buffer = new byte[8192];
        for (int byteCount; (byteCount = source.getInputStream().read(buffer)) >= 0; ) {
            if (!droppingSockets.contains(source)) destination.getOutputStream().write(buffer, 0, byteCount);
        }
        return true;
    }
}
