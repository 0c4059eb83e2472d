package io.penstock.internal.wire;

import io.penstock.Encoder;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.memory.ArrayLoan;
import io.penstock.internal.sys.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Small messages of one lane, gathered in a private array on their way into a packet. They enter it
 * in one copy, which takes cache lines from the reader's core many at a time.
 *
 * <p>This is the hottest path, so a lane grants a run room and credit in advance, and does its
 * accounts when the run ends. Until then a message touches no object but this one.
 */
public final class Run extends ArrayLoan {
  /** The lane that a run belongs to. */
  public interface Tenant {
    /** Notes what a run that has ended used, in all and in the short tier. */
    void settle(int messages, int bytes, int shortMessages, int shortBytes);
  }

  private final byte[] frames;
  private @Nullable Tenant tenant;
  private long header;
  private int maxLength;
  private int maxShort;
  private int length;
  private int limit;
  private int granted;
  private int credit;
  private int messages;
  private int shortMessages;
  private int shortBytes;

  public Run() {
    this(new byte[Frame.SMALL_RUN]);
  }

  private Run(byte[] frames) {
    super(frames);
    this.frames = frames;
  }

  /** Lets a lane add messages of up to a length, for as much credit, until {@link #settle}. */
  public void grant(Tenant lane, int id, int longest, int longestShort, int laneCredit) {
    settle();
    lendHere();
    tenant = lane;
    header = Frame.header(Frame.MESSAGE, id, 0);
    maxLength = Math.min(longest, Frame.MAX_SMALL);
    maxShort = longestShort;
    granted = laneCredit;
    credit = laneCredit;
  }

  /**
   * Returns whether the caller is on the progress thread during a run, and not inside its encoder.
   */
  public boolean isAtHand() {
    return isLentHere() && tenant != null && !isRunning();
  }

  /** Adds a message, if the run is this lane's and has room and credit for it. */
  public <T> boolean tryAdd(Object lane, T value, Encoder<? super T> encoder, int size) {
    int at = length;
    if (lane != tenant
        || size > maxLength
        || size > limit - at - Frame.HEADER
        || size > credit - Frame.MESSAGE_CHARGE) {
      return false;
    }
    encode(value, encoder, at + Frame.HEADER, size);
    Words.putLong(frames, at, header + size);
    length = at + Frame.span(size);
    credit -= size + Frame.MESSAGE_CHARGE;
    messages++;
    if (ArrayCodec.is(encoder) && size <= maxShort) {
      shortMessages++;
      shortBytes += size;
    }
    return true;
  }

  /** Ends the grant, so that the lane's credit and counters are true again. The frames stay. */
  public void settle() {
    Tenant lane = tenant;
    if (lane != null) {
      tenant = null;
      lane.settle(
          messages, granted - credit - messages * Frame.MESSAGE_CHARGE, shortMessages, shortBytes);
      messages = 0;
      shortMessages = 0;
      shortBytes = 0;
    }
  }

  /** Sets aside this much of a packet. */
  void open(int room) {
    limit = Math.min(frames.length, room);
  }

  boolean isOpen() {
    return limit > 0;
  }

  boolean hasRoom(int size) {
    return size <= limit - length - Frame.HEADER;
  }

  /** Moves the frames into their packet, and returns their length. */
  int moveTo(ByteBuffer packet, int at) {
    int moved = length;
    packet.put(at, frames, 0, moved);
    drop();
    return moved;
  }

  void drop() {
    settle();
    length = 0;
    limit = 0;
  }
}
