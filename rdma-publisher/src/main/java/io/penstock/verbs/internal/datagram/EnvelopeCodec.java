package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/**
 * Makes one port's frames, and checks those that it gets. With a secret, a frame's tag is an HMAC
 * of the frame and its destination, so that it is worthless anywhere else.
 */
final class EnvelopeCodec {
  /** Sets these tags apart from the secret's other uses. */
  private static final byte[] PURPOSE = "penstock datagram".getBytes(StandardCharsets.US_ASCII);

  private final @Nullable Mac mac;
  private final PortCounters counters;
  private final boolean ipv6;
  private final ByteBuffer ip;
  private final int port;
  private final byte[] localName;
  private final ByteBuffer frame;

  EnvelopeCodec(@Nullable Mac mac, InetSocketAddress self, int maxFrame, PortCounters counters) {
    this.mac = mac;
    this.counters = counters;
    ipv6 = self.getAddress() instanceof Inet6Address;
    ip = ByteBuffer.wrap(Arrays.copyOf(self.getAddress().getAddress(), 16));
    port = self.getPort();
    localName = nameOf(self);
    frame = ByteBuffer.allocate(maxFrame).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns a destination in the form that a tag covers. */
  static byte[] nameOf(InetSocketAddress destination) {
    byte[] ip = destination.getAddress().getAddress();
    return ByteBuffer.allocate(18).putShort((short) destination.getPort()).put(ip).array();
  }

  int maxMessageSize() {
    return frame.capacity() - Envelope.SIZE - (mac == null ? 0 : Envelope.TAG_SIZE);
  }

  /** Throws if a message is too long. The error calls it {@code what}. */
  void checkLength(long length, String what) {
    if (length > maxMessageSize()) {
      throw new PenstockException(
          Reason.TOO_LARGE,
          what
              + " holds at most "
              + maxMessageSize()
              + " bytes here, and this one has "
              + length
              + "; split it, or send it over an endpoint");
    }
  }

  /** Returns this port as a destination, in the form that a tag covers. */
  byte[] localName() {
    return localName;
  }

  boolean hasSecret() {
    return mac != null;
  }

  /** Returns the array that holds the last frame written. */
  byte[] frame() {
    return frame.array();
  }

  /** Writes a frame over the one before, and returns its size. */
  int write(Envelope.Type type, int id, long session, long sequence, byte[] message, byte[] to) {
    Envelope envelope =
        new Envelope(
            type,
            id,
            mac != null,
            message.length,
            session,
            sequence,
            ipv6,
            ip.getLong(0),
            ip.getLong(8),
            port);
    envelope.write(frame);
    frame.put(Envelope.SIZE, message);
    if (mac != null) {
      int end = Envelope.SIZE + message.length;
      frame.put(end, tag(mac, frame.slice(0, end), to));
    }
    return envelope.frameSize();
  }

  /** Returns a frame in an array of its own. */
  byte[] copyOf(
      Envelope.Type type, int id, long session, long sequence, byte[] message, byte[] to) {
    return Arrays.copyOf(frame(), write(type, id, session, sequence, message, to));
  }

  byte[] reply(Envelope request, Envelope.Type verdict) {
    byte[] to = nameOf(request.sender());
    return copyOf(verdict, request.id(), request.session(), request.sequence(), new byte[0], to);
  }

  /** Returns the header of a frame that is fit to use. Any other is counted, and gives null. */
  @Nullable Envelope check(ByteBuffer from, int at, int length, byte[] to) {
    Envelope envelope = Envelope.read(from, at, length);
    if (envelope == null) {
      counters.malformed++;
      return null;
    }
    if (envelope.tagged() != (mac != null)
        || (mac != null && !hasTag(mac, envelope, from, at, to))) {
      counters.unauthenticated++;
      return null;
    }
    return envelope;
  }

  /** Does as {@link #check}, and counts a frame of another type as malformed. */
  @Nullable Envelope expect(Envelope.Type type, ByteBuffer from, int at, int length, byte[] to) {
    Envelope envelope = check(from, at, length, to);
    if (envelope != null && envelope.type() != type) {
      counters.malformed++;
      return null;
    }
    return envelope;
  }

  private static boolean hasTag(Mac mac, Envelope envelope, ByteBuffer from, int at, byte[] to) {
    int end = Envelope.SIZE + envelope.length();
    byte[] given = new byte[Envelope.TAG_SIZE];
    from.get(at + end, given);
    return MessageDigest.isEqual(given, tag(mac, from.slice(at, end), to));
  }

  private static byte[] tag(Mac mac, ByteBuffer content, byte[] to) {
    mac.update(PURPOSE);
    mac.update(to);
    mac.update(content);
    return Arrays.copyOf(mac.doFinal(), Envelope.TAG_SIZE);
  }
}
