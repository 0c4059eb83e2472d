package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.MutableBytes;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.EncodedRoute;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.MessageBatch;
import org.jspecify.annotations.Nullable;

/** Sends a request or a reply as one frame, without a lane, if it can go at once. */
public final class SingleFrameSender {
  /**
   * Copies as much of an array as there is room for, since a reused one is longer than its message.
   */
  private static final Encoder<byte[]> PREFIX =
      new Encoder<>() {
        @Override
        public int size(byte[] array) {
          return array.length;
        }

        @Override
        public void encode(byte[] array, MutableBytes into) {
          into.put(0, array, 0, (int) into.size());
        }
      };

  private final FrameWriter writer;
  private final MessageBatch batch;
  private final Barriers barriers;
  private final CodecRunner codecs;
  private final TrafficCounters counters;
  private final ConnectionLimits peer;
  private final SendWindow endpointCredit;
  private final int maxShort;

  SingleFrameSender(
      FrameWriter writer,
      MessageBatch batch,
      Barriers barriers,
      CodecRunner codecs,
      TrafficCounters counters,
      ConnectionLimits peer,
      SendWindow endpointCredit,
      int maxShort) {
    this.writer = writer;
    this.batch = batch;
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
    if (!write(stream, route, value, encoder, length)) {
      return false;
    }
    pay(length, ByteArrayCodec.is(encoder));
    return true;
  }

  /**
   * The same for a message that another thread has handed over. If it is sent, it needs no posting.
   */
  public boolean trySend(int stream, @Nullable EncodedRoute route, InFlightOperation message) {
    byte[] bytes = message.data().array();
    int length = (int) message.data().length();
    if (message.error() != null || !write(stream, route, bytes, PREFIX, length)) {
      return false;
    }
    pay(length, message.isArray());
    message.discard();
    return true;
  }

  private <T> boolean write(
      int stream, @Nullable EncodedRoute route, T value, Encoder<? super T> encoder, int length) {
    int prefix = route == null ? 0 : route.words() * Frame.WORD;
    if (!peer.isElastic()
        || barriers.isFenced()
        || length > Math.min(writer.maxBody() - prefix, peer.maxMessageSize())
        || (peer.borrows(length) && length + Frame.MESSAGE_CHARGE > endpointCredit.credit())) {
      return false;
    }
    int type = route == null ? Frame.REPLY : Frame.REQUEST;
    if (length <= Frame.MAX_SMALL
        && (batch.hasRoom(prefix + length) || writer.openBatch(prefix + length))) {
      if (route == null) {
        batch.add(Frame.header(type, stream, 0), value, encoder, length);
      } else {
        batch.add(Frame.header(type, stream, 0), route, value, encoder, length);
      }
      return true;
    }
    int at = writer.reserve(prefix + length);
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    codecs.encode(value, encoder, writer.buffer(), at + prefix, length);
    if (route != null) {
      route.write(writer.buffer(), at);
    }
    writer.append(type, stream, prefix + length);
    return true;
  }

  private void pay(int length, boolean array) {
    counters.countSent(length, array && length <= maxShort);
    if (peer.borrows(length)) {
      endpointCredit.spend(length + Frame.MESSAGE_CHARGE);
    }
  }
}
