package io.penstock.internal.wire;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import io.penstock.spi.Link;
import io.penstock.spi.Packet;
import io.penstock.spi.Transfer;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import reactor.core.publisher.Operators;

/**
 * Packs frames into a link's packets. Data frames are written in place, and may find no room.
 * Control frames are never refused: they wait in a backlog that goes before all data.
 *
 * <p>Once the link has refused room, so does the writer until {@link #reopen}. That is how those
 * who already wait get the next room, and not a newcomer.
 */
public final class FrameWriter {
  /** What {@link #reserve} returns for {@code NO_RESOURCE}. */
  public static final int NO_ROOM = -1;

  /** The most bytes of control frames that may wait. Beyond it the endpoint fails. */
  private static final long MAX_BACKLOG = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 8);

  /** With this many bytes waiting, no new call or attachment may begin. */
  private static final long CONGESTED = MAX_BACKLOG / 8;

  /** About what a waiting frame takes on the heap beyond its body. */
  private static final int OVERHEAD = 96;

  private static final int NO_LANE = -1;
  private static final byte[] NO_BYTES = new byte[0];

  private final Link link;
  private final Runnable wake;
  private final Consumer<Throwable> onFailure;
  private final int maxBody;
  private final Packet packet = new Packet();
  private final RunWriter run;
  private final ArrayDeque<Control> backlog = new ArrayDeque<>(0);

  /** The sums in the backlog, by header. */
  private final Map<Long, Control> sums = new HashMap<>();

  private ByteBuffer buffer = packet.buffer();
  private int position;
  private int limit;

  private boolean claimed;
  private boolean lone;
  private boolean refused;
  private boolean closed;
  private int packets;

  /** The lane of the last frame since the last flush, if that held whole messages. */
  private int lastLane = NO_LANE;

  private long backlogBytes;

  private static final class Control {
    final long header;
    final long[] words;
    final byte[] bytes;

    Control(long header, long[] words, byte[] bytes) {
      this.header = header;
      this.words = words;
      this.bytes = bytes;
    }

    int cost() {
      return OVERHEAD + Frame.length(header);
    }
  }

  /** Creates a writer that calls {@code wake} when it needs a {@link #flush} or {@link #reopen}. */
  public FrameWriter(
      Link link, RunWriter.Counter counter, Runnable wake, Consumer<Throwable> onFailure) {
    run = new RunWriter(counter);
    this.link = link;
    this.wake = wake;
    this.onFailure = onFailure;
    maxBody = link.limits().maxPacket() - Frame.HEADER;
  }

  /** Returns the longest body of a frame. */
  public int maxBody() {
    return maxBody;
  }

  /** Returns the buffer that the last {@link #reserve} pointed into. */
  public ByteBuffer buffer() {
    return buffer;
  }

  /**
   * Returns where a body of this length may be written, or {@link #NO_ROOM}. It takes no room yet.
   */
  public int reserve(int length) {
    endRun();
    int body = position + Frame.HEADER;
    return length <= limit - body ? body : claim(length);
  }

  public RunWriter run() {
    return run;
  }

  /**
   * Returns whether a run takes a message, and opens one if the last frame was a message of the
   * same lane: the first may be the only one, for which a run is a detour. The lane must be clear.
   * The run pays from a window, but no more than {@code credit}, for messages no longer than {@code
   * longest}.
   */
  public boolean hasRunFor(
      int lane, Encoder<?> encoder, int length, int longest, SendWindow window, int credit) {
    if (lane == lastLane && run.isOpenTo(encoder) && run.takes(length)) {
      return true;
    }
    if (lane != lastLane
        || length > Math.min(longest, RunWriter.MAX_FIRST)
        || length + Frame.MESSAGE_CHARGE > credit) {
      return false;
    }
    int body = reserve(Frame.WORD + length + RunFrame.LENGTH);
    if (body == NO_ROOM) {
      return false;
    }
    run.open(encoder, length, buffer, body, room(), longest, credit);
    run.chargeTo(window);
    return true;
  }

  /** Completes the run that is being written, if there is one. */
  public void endRun() {
    int length = run.isOpen() ? run.close(buffer) : 0;
    if (length > 0) {
      append(Frame.RUN, lastLane, length);
    }
  }

  /** Returns the longest body that fits where the last {@link #reserve} pointed. */
  public int room() {
    return limit - position - Frame.HEADER;
  }

  /** Completes the frame whose body was just written. */
  public void append(int type, int lane, int length) {
    Words.putLong(buffer, position, Frame.header(type, lane, length));
    position += Frame.span(length);
    lastLane = type == Frame.MESSAGE || type == Frame.RUN ? lane : NO_LANE;
  }

  /** Completes a frame, for which room was reserved, whose body the link gathers by itself. */
  public Status appendGathered(int type, int lane, Transfer body) {
    Words.putLong(buffer, position, Frame.header(type, lane, body.length()));
    int length = position + Frame.HEADER - packet.offset();
    release();
    packets++;
    try {
      return link.commit(length, body);
    } catch (RuntimeException e) {
      onFailure.accept(e);
      return Status.IN_PROGRESS;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Storing the same buffer again costs a collector barrier.
  private int claim(int length) {
    if (refused) {
      return NO_ROOM;
    }
    // Whatever is written from here on leaves with the next flush, which only a round makes.
    wake.run();
    try {
      commit();
      claimed = link.claim(Frame.span(length), packet);
    } catch (RuntimeException e) {
      onFailure.accept(e);
    }
    if (!claimed) {
      refused = true;
      return NO_ROOM;
    }
    if (buffer != packet.buffer()) {
      buffer = packet.buffer();
    }
    position = packet.offset();
    limit = position + packet.capacity();
    return position + Frame.HEADER;
  }

  /** Ends the packet that is being filled, if there is one. */
  public void commit() {
    if (claimed) {
      endRun();
      int length = position - packet.offset();
      release();
      packets += length > 0 ? 1 : 0;
      link.commit(length);
    }
  }

  /** Says whether a whole message that is written now is likely the only one, and is awaited. */
  public void expectLoneMessage(boolean expected) {
    lone = expected;
  }

  /** Completes the frame of a whole message, and sends a lone one before its accounts are done. */
  public void appendMessage(int type, int lane, int length) {
    append(type, lane, length);
    if (lone) {
      lone = false;
      try {
        commit();
      } catch (RuntimeException e) {
        onFailure.accept(e);
      }
    }
  }

  /** Ends the packet if it has this many bytes. */
  public void commitFrom(int length) {
    if (claimed && position - packet.offset() >= length) {
      commit();
    }
  }

  private void release() {
    claimed = false;
    position = 0;
    limit = 0;
  }

  /** Sends a control frame with no body. */
  public void control(int type, int lane) {
    if (reserve(0) != NO_ROOM) {
      append(type, lane, 0);
    } else {
      control(type, lane, NO_BYTES);
    }
  }

  /** Sends a control frame of one word. */
  public void control(int type, int lane, long word) {
    if (!tryWrite(type, lane, word)) {
      control(type, lane, NO_BYTES, word);
    }
  }

  /** Sends a control frame of words alone. */
  public void control(int type, int lane, long[] words) {
    control(type, lane, NO_BYTES, words);
  }

  /** Sends a control frame of words, followed by bytes. */
  public void control(int type, int lane, byte[] bytes, long... words) {
    Control frame =
        new Control(
            Frame.header(type, lane, words.length * Frame.WORD + bytes.length), words, bytes);
    if (!tryWrite(frame)) {
      queue(frame);
    }
  }

  /** Sends a control frame of one amount, which may be added to one like it that still waits. */
  public void sum(int type, int lane, long amount) {
    if (tryWrite(type, lane, amount) || closed) {
      return;
    }
    long header = Frame.header(type, lane, Frame.WORD);
    // Adding to a frame that waits bounds the backlog, and lets the amount pass later frames.
    Control waiting = sums.get(header);
    if (waiting != null) {
      waiting.words[0] = Operators.addCap(waiting.words[0], amount);
    } else {
      Control frame = new Control(header, new long[] {amount}, NO_BYTES);
      sums.put(header, frame);
      queue(frame);
    }
  }

  private boolean tryWrite(int type, int lane, long word) {
    int at = reserve(Frame.WORD);
    if (at == NO_ROOM) {
      return false;
    }
    Words.putLong(buffer, at, word);
    append(type, lane, Frame.WORD);
    return true;
  }

  private boolean tryWrite(Control frame) {
    int length = Frame.length(frame.header);
    int at = reserve(length);
    if (at == NO_ROOM) {
      return false;
    }
    for (long word : frame.words) {
      Words.putLong(buffer, at, word);
      at += Frame.WORD;
    }
    buffer.put(at, frame.bytes);
    append(Frame.type(frame.header), Frame.lane(frame.header), length);
    return true;
  }

  private void queue(Control frame) {
    if (backlogBytes > MAX_BACKLOG) {
      onFailure.accept(
          new PenstockException(
              Reason.LIMIT_EXCEEDED,
              "the peer keeps asking but does not read: "
                  + Sizes.format(MAX_BACKLOG)
                  + " of answers wait for it"));
    } else if (!closed) {
      backlog.add(frame);
      backlogBytes += frame.cost();
      wake.run();
    }
  }

  /** Returns the bytes of the control frames that wait. */
  public long backlogBytes() {
    return backlogBytes;
  }

  /** Throws if so many control frames wait that nothing new should add to them. */
  public void checkNotCongested() {
    if (backlogBytes >= CONGESTED) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "the peer is not reading, and "
              + Sizes.format(CONGESTED)
              + " of control frames wait for it; try again later");
    }
  }

  /** Asks the link for room again, and gives it to the backlog first. */
  public void reopen() {
    if (refused && !closed) {
      refused = false;
      for (Control frame; (frame = backlog.peek()) != null && tryWrite(frame); ) {
        backlog.remove();
        backlogBytes -= frame.cost();
        sums.remove(frame.header);
      }
    }
  }

  /** Sends all that was written, and returns the number of packets since the last call. */
  public int flush() {
    commit();
    lastLane = NO_LANE;
    link.flush();
    int sent = packets;
    packets = 0;
    return sent;
  }

  /** Sends a heartbeat if there is room, right after a {@link #flush}. */
  public void heartbeat() {
    if (reserve(0) != NO_ROOM) {
      append(Frame.HEARTBEAT, 0, 0);
      commit();
      link.flushQuietly();
      packets = 0;
    }
  }

  /** Never touches the link again. */
  public void close() {
    run.drop();
    release();
    closed = true;
    refused = true;
    backlog.clear();
    backlogBytes = 0;
    sums.clear();
  }
}
