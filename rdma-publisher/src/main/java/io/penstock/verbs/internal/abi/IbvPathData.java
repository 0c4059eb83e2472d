package io.penstock.verbs.internal.abi;

import java.nio.ByteOrder;

/** A route in the form in which the connection manager takes it back. */
@Layout("ibv_path_data")
public final class IbvPathData extends Block {
  private static final int SIZE = 72;
  private static final int FLAGS = 0;
  private static final int PATH__DGID = 16;

  private static final int IBV_PATH_FLAG_GMP = 1;
  private static final int IBV_PATH_FLAG_PRIMARY = 2;
  private static final int IBV_PATH_FLAG_BIDIRECTIONAL = 40;

  public IbvPathData(IbvSaPathRec route) {
    super(SIZE);
    bytes.putInt(FLAGS, IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL);
    route.pack(bytes.slice(PATH__DGID, SIZE - PATH__DGID).order(ByteOrder.BIG_ENDIAN));
  }
}
