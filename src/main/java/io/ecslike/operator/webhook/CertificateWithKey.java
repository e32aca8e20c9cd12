package io.ecslike.operator.webhook;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** An X.509 certificate and its key. */
record CertificateWithKey(X509CertificateHolder x509, PrivateKey key) {
    private static final SecureRandom RANDOM = new SecureRandom();

    static CertificateWithKey createAuthority(Instant notBefore, Instant notAfter) {
        X500Name name = new X500Name("CN=ecslike authority " + notBefore.getEpochSecond());
        return issueCertificate(name, notBefore, notAfter, Optional.empty(), Optional.empty());
    }

    /**
     * Issues a certificate for {@code host}, a DNS name or an IP address, with the validity period of this authority.
     */
    CertificateWithKey issueServerCertificate(String host) {
        GeneralName name = InetAddresses.isUriInetAddress(host)
                ? new GeneralName(GeneralName.iPAddress, InetAddresses.toAddrString(InetAddresses.forUriString(host)))
                : new GeneralName(GeneralName.dNSName, host);
        return issueCertificate(
                new X500Name("CN=ecslike webhook"),
                x509.getNotBefore().toInstant(),
                getNotAfter(),
                Optional.of(this),
                Optional.of(name));
    }

    /** Parses pairs of a certificate and its key. Stops at the first PEM object that does not match this sequence. */
    static List<CertificateWithKey> parsePem(String pem) throws IOException {
        List<CertificateWithKey> certificates = new ArrayList<>();
        try (PEMParser parser = new PEMParser(new StringReader(pem))) {
            while (parser.readObject() instanceof X509CertificateHolder x509
                    && parser.readObject() instanceof PrivateKeyInfo key) {
                certificates.add(new CertificateWithKey(x509, new JcaPEMKeyConverter().getPrivateKey(key)));
            }
        }
        return certificates;
    }

    Instant getNotAfter() {
        return x509.getNotAfter().toInstant();
    }

    String getCertificatePem() {
        return encodePem(x509);
    }

    String getKeyPem() {
        return encodePem(key);
    }

    private static String encodePem(Object content) {
        StringWriter output = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(output)) {
            writer.writeObject(content instanceof PrivateKey key ? new JcaPKCS8Generator(key, null) : content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return output.toString();
    }

    private static CertificateWithKey issueCertificate(
            X500Name subject,
            Instant notBefore,
            Instant notAfter,
            Optional<CertificateWithKey> issuer,
            Optional<GeneralName> host) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair keyPair = generator.generateKeyPair();
            var builder = new JcaX509v3CertificateBuilder(
                            issuer.map(authority -> authority.x509.getSubject()).orElse(subject),
                            new BigInteger(127, RANDOM),
                            Date.from(notBefore),
                            Date.from(notAfter),
                            subject,
                            keyPair.getPublic())
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(issuer.isEmpty()));
            if (host.isPresent()) {
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(host.get()));
            }
            var signer = new JcaContentSignerBuilder("SHA256withECDSA")
                    .build(issuer.map(CertificateWithKey::key).orElse(keyPair.getPrivate()));
            return new CertificateWithKey(builder.build(signer), keyPair.getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
            throw new IllegalStateException("cannot issue a certificate", e);
        }
    }
}
