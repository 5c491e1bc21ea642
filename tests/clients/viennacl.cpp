// ViennaCL's dense product and sparse solver, on problems whose answers are known.
#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/norm_inf.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

#include <cassert>

int main()
{
    using namespace viennacl;
    const unsigned size = 200;

    matrix<float> twos = scalar_matrix<float>(size, size, 2);
    matrix<float> product = linalg::prod(twos, trans(twos));
    assert(product.memory_domain() == OPENCL_MEMORY);
    assert(product(0, 0) == 4.0f * size && product(size - 1, 7) == 4.0f * size);

    std::vector<std::map<unsigned, float>> rows(size);
    for (unsigned row = 0; row < size; row++)
        rows[row] = {{(row + size - 1) % size, -1}, {row, 3.0f + row % 5}, {(row + 1) % size, -1}};
    compressed_matrix<float> system(size, size);
    copy(rows, system);
    vector<float> ones = scalar_vector<float>(size, 1), right = linalg::prod(system, ones);
    vector<float> error = linalg::solve(system, right, linalg::cg_tag(1e-6, 100)) - ones;
    assert(linalg::norm_inf(error) < 1e-4f);
}
