package io.penstock.verbs.internal.abi;

/** The exported calls of libibverbs. Pointers are addresses. */
public interface LibIbverbs {
  int ibv_is_fork_initialized();

  String ibv_get_device_name(long device);

  int ibv_query_device(long context, long attributes);

  int ibv_query_port(long context, int port, long attributes);

  int ibv_get_async_event(long context, long event);

  void ibv_ack_async_event(long event);

  long ibv_alloc_pd(long context);

  int ibv_dealloc_pd(long pd);

  long ibv_reg_mr(long pd, long address, long length, int access);

  int ibv_dereg_mr(long mr);

  long ibv_create_comp_channel(long context);

  int ibv_destroy_comp_channel(long channel);

  long ibv_create_cq(long context, int entries, long cqContext, long channel, int vector);

  int ibv_destroy_cq(long cq);

  int ibv_get_cq_event(long channel, long cqOut, long cqContextOut);

  void ibv_ack_cq_events(long cq, int count);

  long ibv_create_ah(long pd, long attributes);

  int ibv_destroy_ah(long ah);
}
