package io.penstock.verbs.internal.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvContext;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import jnr.ffi.annotations.Delegate;
import org.junit.jupiter.api.Test;

/** The requests as a provider's {@code post_send} gets them. */
class SendQueueTest {
  // Offsets and values of verbs.h, stated here apart from the code under test.
  private static final int POST_SEND = 208;
  private static final int NEXT = 8;
  private static final int SEND_FLAGS = 32;
  private static final int FENCE = 1;

  /** A provider's entry in a context's table. */
  public interface PostSend {
    @Delegate
    int post(long queuePair, long first, long badOut);
  }

  private final ByteBuffer context = Natives.scratch(512);
  private final List<Boolean> fenced = new ArrayList<>();

  private final PostSend provider =
      (queuePair, first, badOut) -> {
        for (long at = first; at != 0; at = Block.pointerAt(at + NEXT)) {
          fenced.add((Natives.view(at + SEND_FLAGS, Integer.BYTES).getInt(0) & FENCE) != 0);
        }
        return 0;
      };

  @Test
  void anAtomicIsFencedSoThatItCannotPassAReadAndNothingElseIs() {

    context.putLong(
        POST_SEND,
        jnr.ffi.Runtime.getSystemRuntime()
            .getClosureManager()
            .getClosurePointer(PostSend.class, provider)
            .address());
    SendQueue queue =
        new SendQueue(new IbvContext(Natives.address(context)), 0, 3, 1, 0, new CallCounter());

    queue.begin(Constants.IBV_WR_RDMA_READ);
    queue.remote(8, 1);
    queue.begin(Constants.IBV_WR_ATOMIC_CMP_AND_SWP);
    queue.atomic(0, 1, 1, 0);
    queue.begin(Constants.IBV_WR_ATOMIC_FETCH_AND_ADD);
    queue.atomic(0, 1, 1, 0);
    queue.post();
    queue.complete(2);
    queue.begin(Constants.IBV_WR_SEND);
    queue.begin(Constants.IBV_WR_RDMA_READ);
    queue.post();

    assertThat(fenced).containsExactly(false, true, true, false, false);
  }
}
