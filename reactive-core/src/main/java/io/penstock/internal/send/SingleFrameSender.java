package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.EncodedRoute;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import org.jspecify.annotations.Nullable;

/** Sends a request or a reply as one frame, without a lane, if it can go at once. */
public final class SingleFrameSender {
  private final FrameWriter writer;
  private final Barriers barriers;
  private final CodecRunner codecs;
  private final TrafficCounters counters;
  private final ConnectionLimits peer;
  private final SendWindow endpointCredit;
  private final int maxShort;

  SingleFrameSender(
      FrameWriter writer,
      Barriers barriers,
      CodecRunner codecs,
      TrafficCounters counters,
      ConnectionLimits peer,
      SendWindow endpointCredit,
      int maxShort) {
    this.writer = writer;
    this.barriers = barriers;
    this.codecs = codecs;
    this.counters = counters;
    this.peer = peer;
    this.endpointCredit = endpointCredit;
    this.maxShort = maxShort;
  }

  /**
   * Sends a {@link Frame#REQUEST}, or without a route a {@link Frame#REPLY}, and returns true; or
   * sends nothing. It throws if the encoder does.
   */
  public <T> boolean trySend(
      int stream, @Nullable EncodedRoute route, T value, Encoder<? super T> encoder) {
    int length = CodecRunner.size(value, encoder);
    int at = reserve(route, length);
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    codecs.encode(value, encoder, writer.buffer(), at, length);
    append(stream, route, length, ByteArrayCodec.is(encoder));
    return true;
  }

  /**
   * The same for a message that another thread has handed over. If it is sent, it needs no posting.
   */
  public boolean trySend(int stream, @Nullable EncodedRoute route, InFlightOperation message) {
    int length = (int) message.data().length();
    int at = message.error() == null ? reserve(route, length) : FrameWriter.NO_ROOM;
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    message.write(codecs, writer.buffer(), at, length);
    append(stream, route, length, message.isArray());
    message.discard();
    return true;
  }

  /** Returns where the message goes, behind its route. */
  private int reserve(@Nullable EncodedRoute route, int length) {
    int prefix = prefix(route);
    if (!peer.isElastic()
        || barriers.isFenced()
        || length > Math.min(writer.maxBody() - prefix, peer.maxMessageSize())
        || (peer.borrows(length) && length + Frame.MESSAGE_CHARGE > endpointCredit.credit())) {
      return FrameWriter.NO_ROOM;
    }
    int at = writer.reserve(prefix + length);
    if (at == FrameWriter.NO_ROOM) {
      return at;
    }
    if (route != null) {
      route.write(writer.buffer(), at);
    }
    return at + prefix;
  }

  private static int prefix(@Nullable EncodedRoute route) {
    return route == null ? 0 : route.words() * Frame.WORD;
  }

  private void append(int stream, @Nullable EncodedRoute route, int length, boolean array) {
    writer.append(route == null ? Frame.REPLY : Frame.REQUEST, stream, prefix(route) + length);
    counters.countSent(length, array && length <= maxShort);
    if (peer.borrows(length)) {
      endpointCredit.spend(length + Frame.MESSAGE_CHARGE);
    }
  }
}
