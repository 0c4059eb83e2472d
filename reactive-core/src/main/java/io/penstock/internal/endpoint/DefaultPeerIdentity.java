package io.penstock.internal.endpoint;

import io.penstock.internal.wire.ErrorFrame;
import io.penstock.security.PeerIdentity;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The one implementation of {@link PeerIdentity}.
 *
 * @param address where the peer is
 * @param secretName the accepted secret that it proved
 * @param certificates its verified chain
 * @param uid its user
 */
public record DefaultPeerIdentity(
    String address,
    Optional<String> secretName,
    List<X509Certificate> certificates,
    OptionalInt uid)
    implements PeerIdentity {
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(address);
    secretName.ifPresent(name -> text.append(", secret ").append(name));
    if (!certificates.isEmpty()) {
      text.append(", certificate ").append(certificates.get(0).getSubjectX500Principal());
    }
    uid.ifPresent(user -> text.append(", uid ").append(Integer.toUnsignedString(user)));
    return "Peer[" + ErrorFrame.printable(text.toString()) + "]";
  }
}
