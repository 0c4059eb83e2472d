package io.penstock.spring;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;

/**
 * The TLS context of an SSL bundle. After the bundle is reloaded, new connections use the new one.
 */
final class BundleTls implements Supplier<SSLContext> {
  private static final Logger LOG = LoggerFactory.getLogger(BundleTls.class);

  private final String name;
  private final boolean needsTrustStore;
  private volatile SSLContext context;

  private BundleTls(String name, SslBundle bundle, boolean needsTrustStore) {
    this.name = name;
    this.needsTrustStore = needsTrustStore;
    context = contextOf(bundle);
  }

  static void apply(
      PenstockProperties properties, ObjectProvider<SslBundles> bundles, Node.Builder node) {
    String name = properties.ssl().bundle();
    String serverName = properties.ssl().serverName();
    if (name == null) {
      if (serverName != null) {
        throw new PenstockException(
            Reason.INVALID_ARGUMENT,
            "penstock.ssl.server-name is set, but without penstock.ssl.bundle there is no TLS");
      }
      return;
    }
    SslBundle bundle = bundles.getObject().getBundle(name);
    boolean byCertificate = properties.secret() == null && !properties.insecure();
    boolean listens =
        properties.server().address() != null || properties.rsocket().server().address() != null;
    BundleTls tls =
        new BundleTls(name, bundle, byCertificate && (listens || hasTrustStore(bundle)));
    bundles.getObject().addBundleUpdateHandler(name, tls::reload);
    node.tls(tls);
    if (serverName != null) {
      node.tlsServerName(serverName);
    }
    if (byCertificate && !hasTrustStore(bundle)) {
      // Such a bundle suits a client, but the application may call listen() itself.
      node.admit(
          peer -> {
            throw tls.noTrustStore();
          });
    }
  }

  private static boolean hasTrustStore(SslBundle bundle) {
    return bundle.getStores().getTrustStore() != null;
  }

  private SSLContext contextOf(SslBundle bundle) {
    if (needsTrustStore && !hasTrustStore(bundle)) {
      throw noTrustStore();
    }
    return bundle.createSslContext();
  }

  private PenstockException noTrustStore() {
    return new PenstockException(
        Reason.INVALID_ARGUMENT,
        "the SSL bundle '"
            + name
            + "' has no trust store, so a certificate from any public authority would admit a client;"
            + " give it a trust store, or set penstock.secret");
  }

  private void reload(SslBundle bundle) {
    try {
      context = contextOf(bundle);
      LOG.info("New connections use the reloaded SSL bundle '{}'", name);
    } catch (RuntimeException e) {
      LOG.error("Keeping the SSL bundle '{}' as it was: {}", name, e.getMessage());
    }
  }

  @Override
  public SSLContext get() {
    return context;
  }
}
