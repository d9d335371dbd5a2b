// Appends two columns for each row of %rows, pads the width to an even number, and adds %bias.
func.func @frames(%x: tensor<?x?xf32>, %rows: tensor<?xf32>, %bias: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %batch = tensor.dim %x, %zero : tensor<?x?xf32>
  %count = tensor.dim %rows, %zero : tensor<?xf32>
  %grown = scf.for %i = %zero to %count step %one iter_args(%sofar = %x) -> (tensor<?x?xf32>) {
    %pair = tensor.empty(%batch) : tensor<?x2xf32>
    %longer = tensor.concat dim(1) %sofar, %pair : (tensor<?x?xf32>, tensor<?x2xf32>) -> tensor<?x?xf32>
    scf.yield %longer : tensor<?x?xf32>
  }
  %width = tensor.dim %grown, %one : tensor<?x?xf32>
  %rest = arith.remui %width, %two : index
  %odd = arith.cmpi eq, %rest, %one : index
  %even = scf.if %odd -> (tensor<?x?xf32>) {
    %column = tensor.empty(%batch) : tensor<?x1xf32>
    %padded = tensor.concat dim(1) %grown, %column : (tensor<?x?xf32>, tensor<?x1xf32>) -> tensor<?x?xf32>
    scf.yield %padded : tensor<?x?xf32>
  } else {
    scf.yield %grown : tensor<?x?xf32>
  }
  %sum = arith.addf %even, %bias : tensor<?x?xf32>
  func.return %sum : tensor<?x?xf32>
}
