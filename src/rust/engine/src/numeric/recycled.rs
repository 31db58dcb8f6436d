//! Buffers of SIMD vectors that a thread reuses. A gene needs hundreds, and the system's allocator
//! is slow at large blocks that are aligned to a cache line.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, cast_vec};

use super::simd::AlignedF32x16;

/// Buffers that a thread keeps: about as many as a gene holds at once.
const MAX_IDLE_BUFFERS: usize = 16;
/// In vectors. A longer buffer takes far longer to fill than to allocate.
const MAX_IDLE_CAPACITY: usize = 1 << 13;

thread_local! {
    static IDLE_BUFFERS: RefCell<Vec<Vec<AlignedF32x16>>> = const { RefCell::new(Vec::new()) };
}

/// `T` has the size and the alignment of [`AlignedF32x16`].
pub struct RecycledBuffer<T: Pod>(Vec<T>);

impl<T: Pod> RecycledBuffer<T> {
    #[inline(always)]
    pub fn zeros(length: usize) -> Self {
        let mut buffer = Self::take_idle();
        buffer.0.resize(length, T::zeroed());
        buffer
    }

    /// The same memory, with elements of another type.
    pub fn cast<U: Pod>(mut self) -> RecycledBuffer<U> {
        RecycledBuffer(cast_vec(std::mem::take(&mut self.0)))
    }

    /// An empty buffer: the last one that was dropped, which is likely to be in the cache.
    fn take_idle() -> Self {
        Self(cast_vec(IDLE_BUFFERS.with_borrow_mut(Vec::pop).unwrap_or_default()))
    }
}

impl<T: Pod> Drop for RecycledBuffer<T> {
    fn drop(&mut self) {
        IDLE_BUFFERS.with_borrow_mut(|buffers| {
            if buffers.len() < MAX_IDLE_BUFFERS
                && (1..=MAX_IDLE_CAPACITY).contains(&self.0.capacity())
            {
                self.0.clear();
                buffers.push(cast_vec(std::mem::take(&mut self.0)));
            }
        });
    }
}

impl<T: Pod> Clone for RecycledBuffer<T> {
    fn clone(&self) -> Self {
        let mut buffer = Self::take_idle();
        buffer.0.extend_from_slice(self);
        buffer
    }
}

impl<T: Pod> Deref for RecycledBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for RecycledBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
