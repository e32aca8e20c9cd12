package io.ecslike.documents;

/** The expected content of a file, where it affects parsing. */
public enum InputFormat {
    KUBERNETES("items"),

    /** JSON may be a template with unquoted placeholders as values. */
    ECS("items"),

    /** Each row is a document. The list may also be a top-level array, as in jq output. */
    SPOT_PRICES("SpotPriceHistory");

    /** The key of the list whose items are streamed as separate documents. */
    final String listKey;

    InputFormat(String listKey) {
        this.listKey = listKey;
    }
}
