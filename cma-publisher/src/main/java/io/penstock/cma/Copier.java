package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Transfer;
import io.penstock.spi.os.Errno;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one link's transfers in their order: short ones together in one call, long ones on two
 * cores.
 */
final class Copier {
  private final VectorBatch batch;
  private final VectorBatch secondHalf;
  private final @Nullable CopyHelper helper;
  private final BooleanSupplier peerLives;
  private boolean writing;
  private int batched;
  private int done;
  private @Nullable PenstockException failure;
  private @Nullable Transfer fallible;

  /** Creates a copier that asks, before each call, whether the pid is still the peer's. */
  Copier(int pid, @Nullable CopyHelper helper, BooleanSupplier peerLives) {
    this.helper = helper;
    this.peerLives = peerLives;
    batch = new VectorBatch(pid, VectorBatch.MAX_VECTORS);
    secondHalf = new VectorBatch(pid, 1);
  }

  void add(Transfer transfer) {
    if (!transfer.mayFault()) {
      append(transfer);
      return;
    }
    // It runs alone and at once, so that a fault is known to be its own.
    run();
    fallible = transfer;
    try {
      append(transfer);
      run();
    } finally {
      fallible = null;
    }
  }

  private void append(Transfer transfer) {
    boolean put = transfer.opcode() == Transfer.Opcode.PUT;
    CopyHelper other =
        transfer.pieces() == 1 && transfer.length() >= CopyHelper.MIN_LENGTH ? helper : null;
    // One call copies in one direction, and transfers must start in the order posted, so what is
    // batched goes first.
    if (put != writing || other != null || !batch.hasRoom(transfer.pieces())) {
      run();
      writing = put;
    }
    if (other != null) {
      split(other, transfer.address(0), transfer.remoteAddress(), transfer.length());
      return;
    }
    for (int i = 0; i < transfer.pieces(); i++) {
      batch.addLocal(transfer.address(i), transfer.length(i));
    }
    batch.addRemote(transfer.remoteAddress(), transfer.length());
    batched++;
  }

  private void split(CopyHelper other, long local, long remote, int length) {
    if (!mayCopy()) {
      return;
    }
    int half = length / 2 & -4096;
    secondHalf.addLocal(local + half, length - half);
    secondHalf.addRemote(remote + half, length - half);
    boolean offered = other.offer(secondHalf, writing);
    batch.addLocal(local, offered ? half : length);
    batch.addRemote(remote, offered ? half : length);
    int errno;
    int otherErrno = 0;
    try {
      errno = batch.run(writing);
    } finally {
      // Also after a throw: the helper must be done with the memory before anyone can free it.
      if (offered) {
        otherErrno = other.finish();
      }
    }
    if (errno == 0) {
      errno = otherErrno == CopyHelper.NOT_TAKEN ? secondHalf.run(writing) : otherErrno;
    }
    secondHalf.clear();
    ended(1, errno);
  }

  /** Runs what was added. */
  void run() {
    if (batched > 0) {
      if (mayCopy()) {
        ended(batched, batch.run(writing));
      }
      batch.clear();
      batched = 0;
    }
  }

  private boolean mayCopy() {
    // Nothing is copied after a failure, because completions are reported as a count of the oldest
    // transfers, and a later success would be taken for the one that failed.
    return failure == null && peerLives.getAsBoolean();
  }

  private void ended(int transfers, int errno) {
    if (errno == Errno.EFAULT && fallible != null) {
      fallible.onFault();
      done += transfers;
      return;
    }
    if (errno == 0) {
      done += transfers;
      return;
    }
    String call = Errno.describe(VectorBatch.callName(writing), errno);
    failure =
        errno == Errno.ESRCH
            ? new PenstockException(Reason.PEER_LOST, "the peer has died: " + call)
            : new PenstockException(
                Reason.TRANSPORT_ERROR,
                call
                    + "; a registered buffer may have been freed before its region's onClose(), or a policy has changed");
  }

  /** Returns how many transfers have succeeded since the last call. */
  int takeDone() {
    int count = done;
    done = 0;
    return count;
  }

  @Nullable PenstockException failure() {
    return failure;
  }

  long calls() {
    return batch.calls() + secondHalf.calls();
  }
}
