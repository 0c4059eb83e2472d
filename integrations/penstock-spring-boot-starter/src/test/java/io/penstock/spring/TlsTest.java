package io.penstock.spring;

import static io.penstock.spring.Applications.LISTEN;
import static io.penstock.spring.Applications.STARTER;
import static io.penstock.spring.Applications.address;
import static io.penstock.spring.Applications.call;
import static io.penstock.spring.Applications.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.nio.file.Path;
import java.security.KeyStore;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslStoreBundle;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

class TlsTest {
  private static final String PASSWORD = "only for this test";
  private static final String USE_BUNDLE = "penstock.ssl.bundle=node";
  private static KeyStore first;
  private static KeyStore second;

  @BeforeAll
  static void makeKeys(@TempDir Path folder) throws Exception {
    first = selfSigned(folder, "first");
    second = selfSigned(folder, "second");
  }

  private static KeyStore selfSigned(Path folder, String name) throws Exception {
    Path file = folder.resolve(name);
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=" + name,
                "-ext",
                "san=dns:service.test",
                "-keystore",
                file.toString(),
                "-storepass",
                PASSWORD)
            .redirectErrorStream(true)
            .start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(output).isZero();
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  private static SslBundle bundle(KeyStore key, KeyStore trusted) {
    return SslBundle.of(SslStoreBundle.of(key, PASSWORD, trusted));
  }

  private static ApplicationContextRunner application(SslBundle bundle) {
    return STARTER
        .withBean(
            DefaultSslBundleRegistry.class, () -> new DefaultSslBundleRegistry("node", bundle))
        .withPropertyValues(
            USE_BUNDLE, "penstock.transports=tcp", "penstock.ssl.server-name=service.test");
  }

  private static String serverName(ApplicationContext client, String address) {
    Endpoint endpoint = get(client.getBean(Node.class).connect(address));
    return endpoint.peer().certificates().get(0).getSubjectX500Principal().getName();
  }

  @Test
  void newConnectionsUseAReloadedBundleUnlessItLostItsTrustStore() {
    application(bundle(first, first))
        .withPropertyValues(LISTEN)
        .run(
            context -> {
              Endpoint before = get(context.getBean(Node.class).connect(address(context)));
              assertThat(serverName(context, address(context))).isEqualTo("CN=first");

              DefaultSslBundleRegistry bundles = context.getBean(DefaultSslBundleRegistry.class);
              bundles.updateBundle("node", bundle(second, second));
              assertThat(serverName(context, address(context))).isEqualTo("CN=second");
              assertThat(call(before, "echo", "still open")).isEqualTo("still open");

              bundles.updateBundle("node", bundle(first, null));
              assertThat(serverName(context, address(context))).isEqualTo("CN=second");
            });
  }

  @Test
  void aServerWithoutATrustStoreNeedsASecret() {
    application(bundle(first, null))
        .withPropertyValues(LISTEN)
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .hasStackTraceContaining("has no trust store"));
    String secret = "penstock.secret=a secret that is long enough";
    application(bundle(first, null))
        .withPropertyValues(LISTEN, secret)
        .run(
            server ->
                application(bundle(null, first))
                    .withPropertyValues(secret)
                    .run(
                        client ->
                            assertThat(serverName(client, address(server))).isEqualTo("CN=first")));
  }

  /** The bundle's managers stand in for the JDK's authorities: they trust what no store names. */
  @Test
  void aListenerOfTheApplicationsOwnAdmitsNobodyWithoutATrustStore() {
    SslBundle implicit =
        SslBundle.of(
            SslStoreBundle.of(first, PASSWORD, null),
            null,
            null,
            null,
            bundle(first, first).getManagers());
    application(implicit)
        .run(
            context -> {
              String address = get(context.getBean(Node.class).listen("127.0.0.1:0")).address();
              assertThatThrownBy(() -> serverName(context, address))
                  .isInstanceOfSatisfying(
                      PenstockException.class,
                      error -> assertThat(error.reason()).isEqualTo(Reason.AUTHENTICATION_FAILED));
            });
  }
}
