package io.ecslike.operator.leader;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.ecslike.kube.HttpEvictionClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriteFenceTest {
    private static final String POD_PATH = "/api/v1/namespaces/shop/pods/web-0";

    private long nowNanos;
    private final WriteFence fence = new WriteFence(new Ticker() {
        @Override
        public long read() {
            return nowNanos;
        }
    });

    @Test
    void allowsWritesOnlyUntilDeadline() {
        assertThat(isRequestAllowed("DELETE", POD_PATH, false)).isFalse();
        fence.openUntil(10);
        nowNanos = 9;
        assertThat(isRequestAllowed("DELETE", POD_PATH, false)).isTrue();
        fence.openUntil(20);
        nowNanos = 19;
        assertThat(isRequestAllowed("DELETE", POD_PATH, false)).isTrue();
        nowNanos = 20;
        assertThat(isRequestAllowed("DELETE", POD_PATH, false)).isFalse();
    }

    @Test
    void renewalAfterUnobservedExpiryDoesNotReopenFence() {
        fence.openUntil(10);
        nowNanos = 11;
        fence.openUntil(30);

        assertThat(fence.isOpen()).isFalse();
        assertThat(fence.isClosed()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "GET,    /api/v1/pods,   false, true",
        "PATCH,  " + POD_PATH + ",    true,  true",
        "PATCH,  /proxy" + POD_PATH + ", true, true",
        "PATCH,  " + POD_PATH + ",    false, false",
        "DELETE, " + POD_PATH + ",    true,  false",
        "PATCH,  " + POD_PATH + "/status, true, false",
        "POST,   /api/v1/namespaces/shop/pods, true, false",
        "PUT,    /apis/ecslike.io/v1alpha1/spotmarkets/default/status, false, false"
    })
    void standbyAllowsOnlyReadsAndEvictionAnnotationPatches(
            String method, String path, boolean hasAnyReplicaHeader, boolean expected) {
        assertThat(isRequestAllowed(method, path, hasAnyReplicaHeader)).isEqualTo(expected);
    }

    private boolean isRequestAllowed(String method, String path, boolean hasAnyReplicaHeader) {
        var request = new StandardHttpRequest.Builder();
        request.uri("https://127.0.0.1" + path + "?fieldManager=ecslike").method(method, "application/json", "{}");
        if (hasAnyReplicaHeader) request.header(HttpEvictionClient.ANY_REPLICA_HEADER, "true");
        try {
            fence.before(request, request.build(), null);
            return true;
        } catch (KubernetesClientException rejection) {
            return false;
        }
    }
}
