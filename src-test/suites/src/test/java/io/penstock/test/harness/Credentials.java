package io.penstock.test.harness;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Serializable;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/**
 * What one side needs for TLS, in PEM, from an {@link Authority}. It can travel to a peer, as in
 * {@code builder -> builder.tls(credentials.context())}.
 *
 * @param certificate its certificate; empty if it has none
 * @param key that certificate's key
 * @param trusted the certificates of the authorities that it trusts
 */
public record Credentials(String certificate, String key, String trusted) implements Serializable {
  private static final String PROPERTY = "penstock.test.credentials";
  private static SSLContext shared;

  /** Returns those of a client that trusts an authority and has no certificate. */
  public static Credentials anonymous(Authority trusted) {
    return new Credentials("", "", trusted.certificate());
  }

  /** Returns the same certificate with another trust store. */
  public Credentials trusting(Authority... authorities) {
    return new Credentials(
        certificate,
        key,
        Stream.of(authorities).map(Authority::certificate).collect(Collectors.joining()));
  }

  /** Makes the credentials of {@link Mode#TLS}, which peers that start from now on inherit. */
  static synchronized void share() {
    if (System.getProperty(PROPERTY) == null) {
      Credentials made = new Authority("suite").issue("node");
      System.setProperty(PROPERTY, String.join(",", made.certificate, made.key, made.trusted));
    }
  }

  /** Returns the context that every node in {@link Mode#TLS} has, in this JVM and in its peers. */
  public static synchronized SSLContext sharedContext() {
    if (shared == null) {
      share();
      String[] parts = System.getProperty(PROPERTY).split(",", -1);
      shared = new Credentials(parts[0], parts[1], parts[2]).context();
    }
    return shared;
  }

  /** Returns a new context. */
  public SSLContext context() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keyManagers(), trustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  public KeyManager[] keyManagers() throws GeneralSecurityException, IOException {
    KeyStore store = emptyStore();
    if (!certificate.isEmpty()) {
      byte[] encoded = Base64.getMimeDecoder().decode(key.replaceAll("-----.*-----", ""));
      store.setKeyEntry(
          "own",
          KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(encoded)),
          new char[0],
          parse(certificate));
    }
    KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
    factory.init(store, new char[0]);
    return factory.getKeyManagers();
  }

  public TrustManager[] trustManagers() throws GeneralSecurityException, IOException {
    KeyStore store = emptyStore();
    for (Certificate each : parse(trusted)) {
      store.setCertificateEntry("authority " + store.size(), each);
    }
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return factory.getTrustManagers();
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    // PKCS12 would spend thousands of rounds on protecting a key that never leaves memory.
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  private static Certificate[] parse(String pem) throws CertificateException {
    return CertificateFactory.getInstance("X.509")
        .generateCertificates(new ByteArrayInputStream(Payloads.utf8(pem)))
        .toArray(Certificate[]::new);
  }
}
