package io.ecslike.model;

/** A taint that blocks scheduling: {@code NoSchedule} or {@code NoExecute}. */
public record Taint(String key, String value, String effect) {}
