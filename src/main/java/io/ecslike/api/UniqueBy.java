package io.ecslike.api;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Requires list items to be unique by the named fields. Generates {@code x-kubernetes-list-type: map} in the CRD. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface UniqueBy {
    String[] value();
}
