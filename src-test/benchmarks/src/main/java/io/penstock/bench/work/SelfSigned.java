package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A certificate for the loopback address, which both ends of a workload present and trust.
 *
 * @param file the key store that holds it
 */
public record SelfSigned(Path file) implements AutoCloseable {
  private static final String PASSWORD = "benchmark";

  /** Makes one with the JDK's {@code keytool}, in a folder that only this user can enter. */
  public static SelfSigned create() {
    try {
      SelfSigned made =
          new SelfSigned(Files.createTempDirectory("penstock-bench").resolve("keys.p12"));
      List<String> command = new ArrayList<>();
      command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
      Collections.addAll(
          command,
          "-genkeypair -keyalg EC -dname CN=bench -ext san=ip:127.0.0.1,dns:localhost"
              .split(" ", -1));
      Collections.addAll(command, "-storepass", PASSWORD, "-keystore", made.file.toString());
      Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
      String said = new String(keytool.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (keytool.onExit().join().exitValue() != 0) {
        made.close();
        throw new IllegalStateException("keytool failed: " + said);
      }
      return made;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static SelfSigned of(Site site) {
    return new SelfSigned(Path.of(site.keyStore()));
  }

  KeyManagerFactory keys() {
    try {
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(load(), PASSWORD.toCharArray());
      return keys;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  TrustManagerFactory trust() {
    try {
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(load());
      return trust;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  SSLContext context() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys().getKeyManagers(), trust().getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private KeyStore load() throws GeneralSecurityException, IOException {
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  @Override
  public void close() {
    try {
      Files.deleteIfExists(file);
      Files.delete(requireNonNull(file.getParent()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
