/**
 * Remote memory access: attaching to a peer's regions, and running put, get and atomics on them.
 */
@NullMarked
package io.penstock.internal.rma;

import org.jspecify.annotations.NullMarked;
