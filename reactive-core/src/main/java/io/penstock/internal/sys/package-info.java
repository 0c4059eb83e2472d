/** The native floor: libc, errno, and memory with an address. Transports may use it too. */
@NullMarked
package io.penstock.internal.sys;

import org.jspecify.annotations.NullMarked;
