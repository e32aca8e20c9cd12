package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.ecslike.model.KubernetesNames;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Converts a container's Docker options, which map to different Kubernetes fields, often at pod level. */
final class DockerOptionsConverter {
    private static final int MAX_NAMESERVERS = 3;

    /** The sysctls that every kubelet allows. */
    private static final Pattern SAFE_SYSCTL = Pattern.compile(
            "kernel\\.shm_rmid_forced|net\\.ipv4\\.(ip_local_port_range|ip_local_reserved_ports|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)))");

    private final ManifestBuilder manifest;
    private final List<ImportedContainer> containers;

    DockerOptionsConverter(ManifestBuilder manifest, List<ImportedContainer> containers) {
        this.manifest = manifest;
        this.containers = containers;
    }

    void convertDockerOptions(ImportedContainer container) {
        TrackedField source = container.source();
        convertSecurityOptions(container);
        if (source.getField("interactive").isTrue()) {
            manifest.getPodContainer(container.name()).put("stdin", true);
        }
        if (source.getField("pseudoTerminal").isTrue()) {
            manifest.getPodContainer(container.name()).put("tty", true);
        }
        source.getField("links").readItems().forEach(this::convertLink);
        source.getField("extraHosts").readObjects().forEach(this::convertExtraHost);
        source.getField("dnsServers").readItems().forEach(this::convertNameserver);
        source.getField("dnsSearchDomains")
                .readItems()
                .forEach(field -> parseHostName(field, field.readString().orElse(""))
                        .ifPresent(
                                domain -> addIfAbsent(manifest.getPodSpec().withArray("/dnsConfig/searches"), domain)));
        source.getField("hostname").readString().ifPresent(name -> {
            setIfAbsent(
                    source.getField("hostname"),
                    manifest.getPodSpec(),
                    "hostname",
                    new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "host")
                            .allocateName(source.getField("hostname")));
        });
        source.getField("systemControls").readObjects().forEach(this::convertSysctl);
        source.getField("dockerLabels").readEntries().forEach(this::convertLabel);
    }

    private void convertSecurityOptions(ImportedContainer container) {
        TrackedField capabilities =
                container.source().getField("linuxParameters").getField("capabilities");
        for (String operation : List.of("add", "drop")) {
            for (TrackedField capability : capabilities.getField(operation).readItems()) {
                capability
                        .readKeyword()
                        .ifPresent(name -> getSecurityContext(container)
                                .withObjectProperty("capabilities")
                                .withArrayProperty(operation)
                                .add(name.replaceFirst("^CAP_", "")));
            }
        }
        for (TrackedField option :
                container.source().getField("dockerSecurityOptions").readItems()) {
            boolean noNewPrivileges = option.readString().orElse("").matches("no-new-privileges([:=]true)?");
            if (noNewPrivileges && !container.definition().has("privileged")) {
                getSecurityContext(container).put("allowPrivilegeEscalation", false);
            } else {
                option.markDropped("set it in the container's securityContext in podTemplate");
            }
        }
    }

    private ObjectNode getSecurityContext(ImportedContainer container) {
        return manifest.getPodContainer(container.name()).withObjectProperty("securityContext");
    }

    /**
     * A link is {@code name} or {@code name:alias}. Containers in a pod connect to each other over the loopback
     * address.
     */
    private void convertLink(TrackedField link) {
        List<String> parts =
                Splitter.on(':').limit(2).splitToList(link.readString().orElse(""));
        ImportedContainer.getByName(containers, link, parts.getFirst());
        parseHostName(link, parts.getLast()).ifPresent(alias -> {
            addHostAlias("127.0.0.1", alias);
            link.markChanged(alias + " resolves to 127.0.0.1; to start that container first, add dependsOn");
        });
    }

    private void convertExtraHost(TrackedField host) {
        parseIpAddress(host, host.getField("ipAddress"))
                .ifPresent(ip -> parseHostName(host, host.getField("hostname").readRequiredString())
                        .ifPresent(name -> addHostAlias(ip, name)));
    }

    private void addHostAlias(String ip, String name) {
        addIfAbsent(
                ManifestBuilder.getOrAddEntry(manifest.getPodSpec().withArrayProperty("hostAliases"), "ip", ip)
                        .withArrayProperty("hostnames"),
                name);
    }

    private void convertNameserver(TrackedField server) {
        parseIpAddress(server, server).ifPresent(ip -> {
            ArrayNode servers = manifest.getPodSpec().put("dnsPolicy", "None").withArray("/dnsConfig/nameservers");
            addIfAbsent(servers, ip);
            if (servers.size() > MAX_NAMESERVERS) {
                servers.remove(MAX_NAMESERVERS);
                server.markDropped("a pod has at most " + MAX_NAMESERVERS + " name servers");
            } else {
                server.markChanged("applies to the whole pod and replaces the cluster DNS");
            }
        });
    }

    private static Optional<String> parseIpAddress(TrackedField reportedField, TrackedField address) {
        Optional<String> ip =
                address.readString().filter(text -> !text.contains("%") && InetAddresses.isInetAddress(text));
        if (ip.isEmpty()) {
            reportedField.markDropped("it needs an IP address");
        }
        return ip;
    }

    private static Optional<String> parseHostName(TrackedField reportedField, String name) {
        Optional<String> validName = Optional.of(name.toLowerCase(Locale.ROOT)).filter(KubernetesNames::isDnsSubdomain);
        if (validName.isEmpty()) {
            reportedField.markDropped("Kubernetes does not accept " + name
                    + " as a host name; containers of the same task are reachable on localhost");
        }
        return validName;
    }

    private void convertSysctl(TrackedField control) {
        String name = control.getField("namespace").readRequiredString();
        String value = control.getField("value").readRequiredString();
        setIfAbsent(
                control,
                ManifestBuilder.getOrAddEntry(
                        manifest.getPodSpec().withArray("/securityContext/sysctls"), "name", name),
                "value",
                value);
        if (!SAFE_SYSCTL.matcher(name).matches()) {
            manifest.addPrerequisite("nodes whose kubelet lists " + name + " in allowedUnsafeSysctls");
        }
    }

    private void convertLabel(TrackedField label) {
        if (KubernetesNames.isAnnotationKey(label.getKey())) {
            setIfAbsent(
                    label,
                    manifest.getPodAnnotations(),
                    label.getKey(),
                    label.readString().orElse(""));
            label.markChanged("became an annotation of the pod");
        } else {
            label.markDropped("its key is not valid for an annotation");
        }
    }

    private static void setIfAbsent(TrackedField source, ObjectNode target, String key, String value) {
        if (!target.has(key)) {
            target.put(key, value);
        } else if (!target.path(key).asText().equals(value)) {
            source.markDropped("this is a pod-level setting, and an earlier container set a different value");
        }
    }

    private static void addIfAbsent(ArrayNode list, String value) {
        if (list.valueStream().noneMatch(item -> item.asText().equals(value))) {
            list.add(value);
        }
    }
}
