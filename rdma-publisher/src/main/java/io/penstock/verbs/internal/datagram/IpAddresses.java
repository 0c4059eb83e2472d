package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.net.Addresses;
import io.penstock.spi.os.Sockaddr;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.regex.Pattern;

/** Reads IP addresses, never names, so that no send waits for a look-up. */
final class IpAddresses {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
  private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
  private static final Pattern BARE_IPV6 = Pattern.compile("[^\\[]*:.*:.*");

  private IpAddresses() {}

  /** Reads an address whose port may be left out, and is then 0. */
  static InetSocketAddress local(String typed) {
    String text = typed.strip();
    if (BARE_IPV6.matcher(text).matches() && !text.contains("://")) {
      text = "[" + text + "]";
    }
    boolean hasPort = text.contains(":") && !text.endsWith("]");
    SocketAddress parsed = Addresses.parse(hasPort || text.isEmpty() ? text : text + ":0");
    if (parsed instanceof InetSocketAddress inet
        && (inet.getHostString().startsWith("[") || IPV4.matcher(inet.getHostString()).matches())) {
      return (InetSocketAddress) Addresses.resolve(parsed, Reason.INVALID_ARGUMENT).get(0);
    }
    throw invalid(typed, "an IP address; names and Unix paths are not taken here");
  }

  static InetSocketAddress destination(String typed) {
    InetSocketAddress address = local(typed);
    if (address.getPort() == 0 || address.getAddress().isMulticastAddress()) {
      throw invalid(typed, "the address of a bound port; write ip:port, as its address() gives it");
    }
    return address;
  }

  static InetAddress group(String typed, InetSocketAddress member) {
    InetSocketAddress address = local(typed);
    if (address.getPort() != 0 || !address.getAddress().isMulticastAddress()) {
      throw invalid(typed, "a multicast group; write one such as 239.1.2.3, without a port");
    }
    if (Sockaddr.family(address) != Sockaddr.family(member)) {
      throw invalid(typed, "of the same IP version as " + member.getAddress().getHostAddress());
    }
    return address.getAddress();
  }

  private static PenstockException invalid(String typed, String expected) {
    return new PenstockException(
        Reason.INVALID_ARGUMENT,
        "'" + typed.replaceAll("\\p{Cntrl}", "?") + "' is not " + expected);
  }
}
