package io.ecslike.sandbox;

import java.util.concurrent.Callable;

/** Wraps checked exceptions from file and process operations, which tests cannot recover from. */
public final class Unchecked {
    private Unchecked() {}

    public static <T> T call(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            if (e instanceof InterruptedException) Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
