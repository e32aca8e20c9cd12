package io.ecslike.model;

import java.util.Locale;
import java.util.regex.Pattern;

/** The API server's syntax for object names, labels and annotations, as in {@code k8s.io/apimachinery/pkg/util/validation}. */
public final class KubernetesNames {
    public static final int MAX_DNS_LABEL_LENGTH = 63;
    private static final int MAX_DNS_SUBDOMAIN_LENGTH = 253;

    private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?");
    private static final Pattern DNS_SUBDOMAIN = Pattern.compile(DNS_LABEL + "(\\." + DNS_LABEL + ")*");
    private static final Pattern NAME_SEGMENT = Pattern.compile("[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?");

    private KubernetesNames() {}

    /** The syntax of a namespace's name. */
    public static boolean isDnsLabel(String text) {
        return text.length() <= MAX_DNS_LABEL_LENGTH && DNS_LABEL.matcher(text).matches();
    }

    /** The syntax of most object names, and of host names. */
    public static boolean isDnsSubdomain(String text) {
        return text.length() <= MAX_DNS_SUBDOMAIN_LENGTH
                && DNS_SUBDOMAIN.matcher(text).matches();
    }

    public static boolean isLabelKey(String text) {
        int slashIndex = text.indexOf('/');
        return (slashIndex < 0 || isDnsSubdomain(text.substring(0, slashIndex)))
                && NAME_SEGMENT.matcher(text.substring(slashIndex + 1)).matches();
    }

    public static boolean isLabelValue(String text) {
        return text.isEmpty() || NAME_SEGMENT.matcher(text).matches();
    }

    /** Unlike a label key, an annotation key may have an upper-case prefix. */
    public static boolean isAnnotationKey(String text) {
        return isLabelKey(text.toLowerCase(Locale.ROOT));
    }
}
