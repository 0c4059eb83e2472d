package io.penstock.internal.wire;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.internal.codec.BorrowedBuffer;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecCalls;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes the {@link RunFrame} at the end of the open packet: messages of one lane and one encoder,
 * each encoded in place. Room, credit and order were checked once, for all that it {@link #takes}.
 *
 * <p>Whatever could change one of the three ends the run first: any other frame, an operation that
 * enters the pending queue, or a barrier. So does the end of the round, so no message waits for
 * more.
 */
public final class RunWriter {
  /** Hears of each run that has been written. */
  public interface Counter {
    /** Counts messages, which are {@code arrays} or else came from an encoder of the program's. */
    void countSent(int messages, int bytes, boolean arrays, int longest);
  }

  /** A longer message gains nothing from a run, and opens none. */
  public static final int MAX_FIRST = 512;

  private final BorrowedBuffer borrowed = new BorrowedBuffer();
  private byte[] lengths = RunFrame.NO_LENGTHS;
  private final Counter counter;

  // Null unless a run is open.
  private @Nullable Encoder<?> encoder;
  private @Nullable SendWindow payer;

  /** How many runs have ended, and so the number of the one that is open or comes next. */
  private long number;

  private int start;
  private int count;
  private int maxCount;
  private int common;

  RunWriter(Counter counter) {
    this.counter = counter;
  }

  /** Returns whether the caller is inside a run's encoder. */
  public boolean isEncoding() {
    return borrowed.isRunning();
  }

  /** Returns a number by which the open run is known until it ends. */
  public long number() {
    return number;
  }

  /** Returns whether a run is still open, to this thread, and between two messages. */
  public boolean isAt(long runNumber) {
    return number == runNumber && borrowed.isLentHere() && !borrowed.isRunning();
  }

  /** A visitor may have left a run open, whose bytes are lent to that thread alone. */
  @SuppressWarnings("ReferenceEquality")
  boolean isOpenTo(Encoder<?> other) {
    return encoder == other && borrowed.isLentHere();
  }

  /** Returns whether the open run has room and credit for a message. */
  public boolean takes(int length) {
    return count < maxCount && borrowed.hasRoom(length);
  }

  /** Adds a message that it {@link #takes}. If the encoder throws, nothing is added. */
  public <T> void add(T value, Encoder<? super T> valueEncoder, int length) {
    if (CodecCalls.ARE_NEEDED) {
      CodecCalls.encode(borrowed, value, valueEncoder, length);
    } else {
      borrowed.encode(value, valueEncoder, length);
    }
    if (length != common) {
      noteLength(length);
    }
    count++;
  }

  private void noteLength(int length) {
    if (common != RunFrame.MIXED) {
      lengths = RunFrame.withRoom(lengths);
      for (int i = 0; i < count; i++) {
        Words.putChar(lengths, i * RunFrame.LENGTH, common);
      }
      common = RunFrame.MIXED;
    }
    Words.putChar(lengths, count * RunFrame.LENGTH, length);
  }

  /**
   * Opens a run in the room for a frame's body, for at most so many bytes of messages. They, the
   * room and the credit must hold its first message.
   */
  void open(
      Encoder<?> first,
      int length,
      ByteBuffer packet,
      int body,
      int room,
      int maxBytes,
      int credit) {
    int left = room - Frame.WORD;
    int fitting =
        Math.min(left / (length + RunFrame.LENGTH), credit / (length + Frame.MESSAGE_CHARGE));
    maxCount = Math.min(RunFrame.MAX_COUNT, fitting);
    int bytes =
        Math.min(left - maxCount * RunFrame.LENGTH, credit - maxCount * Frame.MESSAGE_CHARGE);
    start = body + Frame.WORD;
    borrowed.lend(packet, start, Math.min(bytes, Math.min(maxBytes, Character.MAX_VALUE)));

    common = length;
    encoder = first;
  }

  /** Has a window pay for the run that was just opened. */
  void chargeTo(SendWindow window) {
    payer = window;
    window.run = this;
  }

  public boolean isOpen() {
    return encoder != null;
  }

  /** Returns what its messages have cost so far. */
  int cost() {
    return borrowed.position() - start + count * Frame.MESSAGE_CHARGE;
  }

  /** Completes the frame's body, and returns its length, which is 0 if it has no message. */
  int close(ByteBuffer packet) {
    int messages = count;
    int bytes = borrowed.position() - start;
    boolean arrays = ByteArrayCodec.is(requireNonNull(encoder));

    drop();
    if (messages == 0) {
      return 0;
    }
    Words.putLong(packet, start - Frame.WORD, RunFrame.word(messages, common));
    int table = common == RunFrame.MIXED ? messages * RunFrame.LENGTH : 0;
    int longest = common;
    if (table > 0) {
      packet.put(start + bytes, lengths, 0, table);
      for (int at = 0; arrays && at < table; at += RunFrame.LENGTH) {
        longest = Math.max(longest, Words.getChar(lengths, at));
      }
    }
    counter.countSent(messages, bytes, arrays, longest);
    return Frame.WORD + bytes + table;
  }

  /** Pays for it, and takes no more. */
  void drop() {
    if (payer != null) {
      payer.run = null;
      payer.spend(cost());
      payer = null;
    }
    number++;
    encoder = null;
    count = 0;
    maxCount = 0;
  }
}
