package io.penstock.security;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** What the handshake established about the other end of a connection. It never changes. */
public interface PeerIdentity {
  /**
   * Returns the peer's IP address and port, as in {@code 10.0.0.7:41234} or {@code [::1]:41234}. On
   * a Unix socket it is the listener's {@code unix:/path}, at both ends.
   */
  String address();

  /**
   * Returns the name of the accepted secret that the peer proved. It is empty if the peer proved
   * the node's own secret, if the node has none, and on the connecting side.
   */
  Optional<String> secretName();

  /**
   * Returns the certificates that the peer presented and the trust store admitted, its own first.
   * The list is empty without TLS, and for a client that sent none.
   */
  List<X509Certificate> certificates();

  /**
   * Returns the peer's user id, as the kernel reports it. It is known on {@code unix:} addresses
   * with native code. A loopback listener without a secret or TLS knows it too, unless it is {@code
   * insecure()} and has no rule.
   */
  OptionalInt uid();

  /**
   * Returns the name that the peer gives itself. Nothing proves it, and a rule of {@code admit}
   * does not get it.
   */
  Optional<String> name();

  /** Returns the peer's process id, which is its own claim in the same way. */
  OptionalLong pid();
}
